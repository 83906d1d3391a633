-- about: Kills per 1,000 ticks alive and in play.
-- numerator: kills, times 1,000
-- denominator: living play ticks
-- unit: kills per 1,000 ticks
-- role: imposter
-- range: 0 to any
-- better: higher
-- lever: when it decides to kill
SELECT episode_id, slot, tick, 1000 AS numerator, 0 AS denominator
FROM kill_scenes
UNION ALL
SELECT episode_id, slot, NULL, 0, ticks
FROM stints
