-- about: How often it follows a player and closes the gap by 8 px or more.
-- numerator: spells, times 1,000
-- denominator: living play ticks
-- unit: spells per 1,000 ticks
-- range: 0 to any
-- view: sequential
-- lever: whom it stays close to
SELECT episode_id, slot, tick_start AS tick, 1000 AS numerator, 0 AS denominator
FROM spells
WHERE kind = 'chase'
UNION ALL
SELECT episode_id, slot, NULL, 0, ticks
FROM stints
