-- about: Games as crew with at most half of the tasks finished: four or fewer of eight.
-- numerator: crew seats with at most half of their tasks
-- denominator: crew seats
-- unit: share
-- role: crew
-- range: 0 to 1
-- better: lower
-- lever: the order in which it does its tasks
SELECT episode_id, slot, 2 * tasks <= coalesce(owed, 8) AS numerator
FROM seats
JOIN (SELECT episode_id, (config ->> 'tasksPerPlayer')::INT AS owed FROM episodes) USING (episode_id)
