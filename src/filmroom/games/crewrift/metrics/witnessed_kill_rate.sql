-- about: How often a living crewmate other than the victim can see it kill.
-- numerator: kills with a witness
-- denominator: kills
-- unit: share
-- role: imposter
-- range: 0 to 1
-- better: lower
-- lever: how many witnesses it accepts for a kill
SELECT episode_id, slot, tick, witnesses > 0 AS numerator, 1 AS denominator
FROM kill_scenes
