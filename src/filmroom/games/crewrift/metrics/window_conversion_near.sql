-- about: How often being ready within 60 px of crew ends in a kill.
-- numerator: such windows that end in its kill
-- denominator: ready windows that open within 60 px of crew
-- unit: share
-- role: imposter
-- range: 0 to 1
-- better: higher
-- view: sequential
-- lever: when it decides to strike
SELECT episode_id, slot, tick_start AS tick, ended_by = 'kill' AS numerator, 1 AS denominator
FROM ready_windows
WHERE nearest_crew <= 60
