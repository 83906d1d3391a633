-- about: What the game paid. In Prime, league points: 3 for an imposter win and 1 for a crew win.
-- numerator: points
-- denominator: seats played
-- unit: points a seat
-- kind: outcome
SELECT episode_id, slot, score AS numerator
FROM seats
