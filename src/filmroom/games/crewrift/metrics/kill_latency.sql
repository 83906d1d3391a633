-- about: How long it takes to kill once its kill is ready.
-- numerator: play ticks from ready to the kill
-- denominator: kills
-- unit: play ticks
-- role: imposter
-- range: 0 to any
-- better: lower
-- view: sequential
-- lever: when it decides to kill
SELECT episode_id, slot, tick_end AS tick, tick_end - tick_start AS numerator, 1 AS denominator
FROM ready_windows
WHERE ended_by = 'kill'
