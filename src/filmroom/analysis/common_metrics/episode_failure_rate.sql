-- about: How often a game that the policy sat in was spoilt, by anyone.
-- numerator: seats in a game with a failed seat or no valid result
-- denominator: seats scheduled
-- unit: share
-- episodes: all
-- kind: outcome
-- range: 0 to 1
-- better: lower
SELECT episode_id, slot,
  NOT valid OR count(failure) OVER (PARTITION BY episode_id) > 0 AS numerator
FROM seats JOIN episodes USING (episode_id)
