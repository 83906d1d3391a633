-- about: How often it stays within 32 px of one player, with nobody else within 44 px.
-- numerator: spells, times 1,000
-- denominator: living play ticks
-- unit: spells per 1,000 ticks
-- range: 0 to any
-- lever: whom it stays close to
SELECT episode_id, slot, tick_start AS tick, 1000 AS numerator, 0 AS denominator
FROM spells
WHERE kind = 'alone'
UNION ALL
SELECT episode_id, slot, NULL, 0, ticks
FROM stints
