-- about: Final ballots on crew.
-- numerator: ballots on crew
-- denominator: crew seats
-- unit: ballots a seat
-- role: crew
-- range: 0 to any
-- better: lower
-- lever: how it chooses its vote
SELECT b.episode_id, b.slot, b.tick, target.role = 'crew' AS numerator
FROM ballots b
JOIN seats target ON target.episode_id = b.episode_id AND target.slot = b.target_slot
