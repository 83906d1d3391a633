-- about: How often the policy never connected, lost its connection or crashed.
-- numerator: seats that failed
-- denominator: seats scheduled
-- unit: share
-- episodes: all
-- kind: outcome
-- range: 0 to 1
-- better: lower
SELECT episode_id, slot, failure IS NOT NULL AS numerator
FROM seats
