-- about: How often a player whom it votes for is an imposter. Read it beside vote_hits and skip_rate.
-- numerator: ballots on imposters
-- denominator: ballots on players
-- unit: share
-- role: crew
-- range: 0 to 1
-- better: higher
-- lever: how it chooses its vote
SELECT b.episode_id, b.slot, b.tick, target.role = 'imposter' AS numerator, 1 AS denominator
FROM ballots b
JOIN seats target ON target.episode_id = b.episode_id AND target.slot = b.target_slot
