-- about: How far the nearest crewmate is 10 ticks after a kill.
-- numerator: distances to the nearest living crew
-- denominator: kills followed by 10 ticks of unbroken play
-- unit: pixels
-- role: imposter
-- range: 0 to any
-- view: sequential
-- lever: how it leaves a kill
SELECT episode_id, slot, tick, nearest_crew_10 AS numerator, 1 AS denominator
FROM kill_scenes
WHERE nearest_crew_10 IS NOT NULL
