-- about: How often it is killed.
-- numerator: crew seats killed
-- denominator: crew seats
-- unit: share
-- role: crew
-- range: 0 to 1
-- better: lower
-- lever: whom it stays close to
SELECT episode_id, target_slot AS slot, tick, 1 AS numerator
FROM kill_scenes
