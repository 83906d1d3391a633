-- about: Final ballots on imposters, minus final ballots on crew.
-- numerator: ballots on imposters less ballots on crew
-- denominator: crew seats
-- unit: ballots a seat
-- better: higher
-- role: crew
-- lever: how it chooses its vote
SELECT b.episode_id, b.slot, b.tick, if(target.role = 'imposter', 1, -1) AS numerator
FROM ballots b
JOIN seats target ON target.episode_id = b.episode_id AND target.slot = b.target_slot
