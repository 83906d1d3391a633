-- about: Games as crew with every task finished. Where the config is unknown, that is eight.
-- numerator: crew seats with all of their tasks
-- denominator: crew seats
-- unit: share
-- role: crew
-- range: 0 to 1
-- better: higher
-- lever: the order in which it does its tasks
SELECT episode_id, slot, tasks >= coalesce((config ->> 'tasksPerPlayer')::INT, 8) AS numerator
FROM seats JOIN episodes USING (episode_id)
