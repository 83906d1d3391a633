-- about: How far it is from the scene 200 ticks after a kill.
-- numerator: distances from where it killed
-- denominator: kills followed by 200 ticks of unbroken play
-- unit: pixels
-- role: imposter
-- range: 0 to any
-- view: sequential
-- lever: how it leaves a kill
SELECT episode_id, slot, tick, moved_200 AS numerator, 1 AS denominator
FROM kill_scenes
WHERE moved_200 IS NOT NULL
