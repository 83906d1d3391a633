-- about: How many living crewmates other than the victim can see it kill.
-- numerator: witnesses
-- denominator: kills
-- unit: witnesses a kill
-- role: imposter
-- range: 0 to any
-- better: lower
-- lever: how many witnesses it accepts for a kill
SELECT episode_id, slot, tick, witnesses AS numerator, 1 AS denominator
FROM kill_scenes
