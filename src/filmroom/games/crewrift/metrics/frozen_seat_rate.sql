-- about: Games with two or more penalties for standing still.
-- numerator: such seats
-- denominator: crew seats
-- unit: share
-- role: crew
-- range: 0 to 1
-- better: lower
-- lever: how it notices that it is stuck
SELECT episode_id, slot, min(tick) AS tick, count(*) >= 2 AS numerator
FROM events
WHERE kind = 'idle_penalty'
GROUP BY episode_id, slot
