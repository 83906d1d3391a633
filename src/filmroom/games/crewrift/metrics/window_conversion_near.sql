-- about: How often it kills, when its kill becomes ready within 60 px of a crewmate.
-- numerator: such windows that end in its kill
-- denominator: ready windows that open within 60 px of crew
-- unit: share
-- role: imposter
-- range: 0 to 1
-- better: higher
-- view: sequential
-- lever: when it decides to kill
SELECT episode_id, slot, tick_start AS tick, ended_by = 'kill' AS numerator, 1 AS denominator
FROM ready_windows
WHERE nearest_crew <= 60
