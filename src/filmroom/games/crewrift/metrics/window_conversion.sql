-- about: How often it kills once its kill is ready. Each period of being ready counts once.
-- numerator: windows that end in its kill
-- denominator: ready windows
-- unit: share
-- role: imposter
-- range: 0 to 1
-- better: higher
-- view: sequential
-- lever: when it decides to kill
SELECT episode_id, slot, tick_start AS tick, ended_by = 'kill' AS numerator, 1 AS denominator
FROM ready_windows
