-- about: How often it kills in the line of sight of living crew, the victim aside.
-- numerator: kills with a witness
-- denominator: kills
-- unit: share
-- role: imposter
-- range: 0 to 1
-- better: lower
-- lever: how many onlookers it accepts for a kill
SELECT episode_id, slot, tick, witnesses > 0 AS numerator, 1 AS denominator
FROM kill_scenes
