-- about: How long a kill takes once it is ready.
-- numerator: play ticks from ready to the kill
-- denominator: kills
-- unit: play ticks
-- role: imposter
-- range: 0 to any
-- better: lower
-- view: sequential
-- lever: when it decides to strike
SELECT episode_id, slot, tick_start AS tick, tick_end - tick_start AS numerator, 1 AS denominator
FROM ready_windows
WHERE ended_by = 'kill'
