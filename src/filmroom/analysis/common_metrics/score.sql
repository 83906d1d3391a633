-- about: What the game paid the seat, which in a league is its points.
-- numerator: points
-- denominator: seats played
-- unit: points a seat
-- kind: outcome
SELECT episode_id, slot, score AS numerator
FROM seats
