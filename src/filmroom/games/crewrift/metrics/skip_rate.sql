-- about: How often a cast ballot is a skip.
-- numerator: skips
-- denominator: ballots cast
-- unit: share
-- range: 0 to 1
-- better: lower
-- lever: how it chooses its vote
SELECT episode_id, slot, tick, choice = 'skip' AS numerator, 1 AS denominator
FROM ballots
WHERE choice IN ('player', 'skip')
