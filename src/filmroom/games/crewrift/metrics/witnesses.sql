-- about: Living crew, the victim aside, with a line of sight on it as it kills.
-- numerator: witnesses
-- denominator: kills
-- unit: witnesses a kill
-- role: imposter
-- range: 0 to any
-- better: lower
-- lever: how many onlookers it accepts for a kill
SELECT episode_id, slot, tick, witnesses AS numerator, 1 AS denominator
FROM kill_scenes
