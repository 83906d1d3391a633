-- about: Tasks finished per 1,000 ticks alive and in play.
-- numerator: tasks finished alive, times 1,000
-- denominator: living play ticks
-- unit: tasks per 1,000 ticks
-- role: crew
-- range: 0 to any
-- better: higher
-- lever: the order in which it does its tasks
SELECT episode_id, slot, tick, 1000 AS numerator, 0 AS denominator
FROM events
WHERE kind = 'task_completed' AND alive
UNION ALL
SELECT episode_id, slot, NULL, 0, ticks
FROM stints
