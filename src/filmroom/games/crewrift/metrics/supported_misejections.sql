-- about: Crew ejections that this seat voted for.
-- numerator: crew ejections carrying its ballot
-- denominator: crew seats
-- unit: ejections a seat
-- role: crew
-- range: 0 to any
-- better: lower
-- lever: how it chooses its vote
SELECT b.episode_id, b.slot, m.tally_tick AS tick, 1 AS numerator
FROM ballots b
JOIN seats target ON target.episode_id = b.episode_id AND target.slot = b.target_slot
JOIN meetings m ON m.episode_id = b.episode_id AND m.meeting = b.meeting
WHERE target.role = 'crew' AND m.ejected_slot = b.target_slot
