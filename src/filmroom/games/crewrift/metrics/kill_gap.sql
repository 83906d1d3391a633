-- about: Play between one of its kills and the next. Meetings do not count.
-- numerator: play ticks between kills
-- denominator: pairs of consecutive kills
-- unit: play ticks
-- role: imposter
-- range: 0 to any
-- better: lower
-- view: sequential
-- lever: where it waits while the cooldown runs
SELECT episode_id, slot, tick, 1 AS denominator,
  play_tick - lag(play_tick) OVER (PARTITION BY episode_id, slot ORDER BY tick) AS numerator
FROM kill_scenes
QUALIFY numerator IS NOT NULL
