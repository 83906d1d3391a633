-- about: Penalties for standing still with tasks to do.
-- numerator: penalties
-- denominator: crew seats
-- unit: penalties a seat
-- role: crew
-- range: 0 to any
-- better: lower
-- lever: how it notices that it is stuck
SELECT episode_id, slot, tick, 1 AS numerator
FROM events
WHERE kind = 'idle_penalty'
