-- about: How much play passes before its first kill.
-- numerator: play ticks to its first kill
-- denominator: imposter seats with a kill
-- unit: play ticks
-- role: imposter
-- range: 0 to any
-- better: lower
-- lever: where it waits while the cooldown runs
SELECT episode_id, slot, min(tick) AS tick, min(play_tick) AS numerator, 1 AS denominator
FROM kill_scenes
GROUP BY episode_id, slot
