-- about: How often it stands at a station for half a task's time and finishes nothing.
-- numerator: stands without a finished task, times 1,000
-- denominator: living play ticks
-- unit: stands per 1,000 ticks
-- range: 0 to any
-- view: sequential
-- lever: how long it stands at a task, and when it gives one up
SELECT episode_id, slot, tick_start AS tick, 1000 AS numerator, 0 AS denominator
FROM spells
WHERE kind = 'fake_task'
UNION ALL
SELECT episode_id, slot, NULL, 0, ticks
FROM stints
