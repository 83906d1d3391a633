-- about: Games as crew with every task finished. Where the config is unknown, that is eight.
-- numerator: crew seats with all of their tasks
-- denominator: crew seats
-- unit: share
-- role: crew
-- range: 0 to 1
-- better: higher
-- lever: the order in which it does its tasks
SELECT episode_id, slot, tasks >= coalesce(owed, 8) AS numerator
FROM seats
JOIN (SELECT episode_id, (config ->> 'tasksPerPlayer')::INT AS owed FROM episodes) USING (episode_id)
