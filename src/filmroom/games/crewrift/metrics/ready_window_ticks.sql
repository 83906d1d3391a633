-- about: How long it stays ready before a kill, a meeting or the end.
-- numerator: ready ticks
-- denominator: ready windows
-- unit: play ticks
-- role: imposter
-- range: 0 to any
-- better: lower
-- view: sequential
-- lever: when it decides to strike
SELECT episode_id, slot, tick_start AS tick, tick_end - tick_start AS numerator, 1 AS denominator
FROM ready_windows
