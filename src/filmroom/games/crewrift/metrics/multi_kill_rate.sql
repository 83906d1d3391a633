-- about: Games as an imposter with two kills or more.
-- numerator: imposter seats with at least two kills
-- denominator: imposter seats
-- unit: share
-- role: imposter
-- range: 0 to 1
-- better: higher
-- lever: when it decides to kill
SELECT episode_id, slot, kills >= 2 AS numerator
FROM seats
