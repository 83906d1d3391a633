-- about: How often being ready ends in a kill. A long window counts once.
-- numerator: windows that end in its kill
-- denominator: ready windows
-- unit: share
-- role: imposter
-- range: 0 to 1
-- better: higher
-- view: sequential
-- lever: when it decides to strike
SELECT episode_id, slot, tick_start AS tick, ended_by = 'kill' AS numerator, 1 AS denominator
FROM ready_windows
