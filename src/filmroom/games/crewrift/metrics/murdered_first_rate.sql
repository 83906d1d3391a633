-- about: How often it is the first to be killed.
-- numerator: crew seats killed first
-- denominator: crew seats
-- unit: share
-- role: crew
-- range: 0 to 1
-- better: lower
-- lever: whom it stays close to
SELECT episode_id, target_slot AS slot, tick, 1 AS numerator
FROM kill_scenes
QUALIFY row_number() OVER (PARTITION BY episode_id ORDER BY tick, target_slot) = 1
