-- about: How often it kills, when its kill becomes ready over 150 px from any crewmate.
-- numerator: such windows that end in its kill
-- denominator: ready windows that open over 150 px from crew
-- unit: share
-- role: imposter
-- range: 0 to 1
-- better: higher
-- view: sequential
-- lever: where it looks when nobody is in view
SELECT episode_id, slot, tick_start AS tick, ended_by = 'kill' AS numerator, 1 AS denominator
FROM ready_windows
WHERE nearest_crew > 150
