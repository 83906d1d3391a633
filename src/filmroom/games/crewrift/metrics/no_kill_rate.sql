-- about: Games as an imposter without a kill.
-- numerator: imposter seats with no kill
-- denominator: imposter seats
-- unit: share
-- role: imposter
-- range: 0 to 1
-- better: lower
-- lever: when it decides to kill
SELECT episode_id, slot, kills = 0 AS numerator
FROM seats
