-- about: How often a seat is on the winning side.
-- numerator: seats won
-- denominator: seats played
-- unit: share
-- kind: outcome
-- range: 0 to 1
SELECT episode_id, slot, win AS numerator
FROM seats
