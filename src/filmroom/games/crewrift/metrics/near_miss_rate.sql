-- about: Crew losses with at least 85% of the team's tasks done.
-- numerator: crew seats in such a loss
-- denominator: crew seats
-- unit: share
-- kind: outcome
-- role: crew
-- range: 0 to 1
-- better: lower
SELECT episode_id, slot,
  NOT win AND avg(tasks) OVER (PARTITION BY episode_id)
    >= 0.85 * coalesce((config ->> 'tasksPerPlayer')::INT, 8) AS numerator
FROM seats JOIN episodes USING (episode_id)
WHERE role = 'crew'
