-- about: Games as crew without a finished task.
-- numerator: crew seats with no task
-- denominator: crew seats
-- unit: share
-- role: crew
-- range: 0 to 1
-- better: lower
-- lever: the order in which it does its tasks
SELECT episode_id, slot, tasks = 0 AS numerator
FROM seats
