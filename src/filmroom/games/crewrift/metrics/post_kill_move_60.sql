-- about: How far it is from the scene 60 ticks after a kill.
-- numerator: distances from where it killed
-- denominator: kills followed by 60 ticks of unbroken play
-- unit: pixels
-- role: imposter
-- range: 0 to any
-- view: sequential
-- lever: how it leaves a kill
SELECT episode_id, slot, tick, moved_60 AS numerator, 1 AS denominator
FROM kill_scenes
WHERE moved_60 IS NOT NULL
