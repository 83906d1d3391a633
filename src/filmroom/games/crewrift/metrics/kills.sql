-- about: Kills as an imposter.
-- numerator: kills
-- denominator: imposter seats
-- unit: kills a seat
-- role: imposter
-- range: 0 to any
-- better: higher
-- lever: when it decides to kill
SELECT episode_id, slot, kills AS numerator
FROM seats
