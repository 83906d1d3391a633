-- about: How long its kill stays ready before it kills, a meeting starts or the game ends.
-- numerator: ready ticks
-- denominator: ready windows
-- unit: play ticks
-- role: imposter
-- range: 0 to any
-- better: lower
-- view: sequential
-- lever: when it decides to kill
SELECT episode_id, slot, tick_start AS tick, tick_end - tick_start AS numerator, 1 AS denominator
FROM ready_windows
