-- about: How often a seat let a vote time out.
-- numerator: seats with at least one vote time-out
-- denominator: seats played
-- unit: share
-- range: 0 to 1
-- better: lower
-- lever: how long each decision takes
SELECT episode_id, slot, vote_timeout > 0 AS numerator
FROM seats
