-- about: Crew ejections that it voted for as an imposter.
-- numerator: crew ejections carrying its ballot
-- denominator: imposter seats
-- unit: ejections a seat
-- role: imposter
-- range: 0 to any
-- better: higher
-- lever: how it chooses its vote
SELECT b.episode_id, b.slot, m.tally_tick AS tick, 1 AS numerator
FROM ballots b
JOIN seats target ON target.episode_id = b.episode_id AND target.slot = b.target_slot
JOIN meetings m ON m.episode_id = b.episode_id AND m.meeting = b.meeting
WHERE target.role = 'crew' AND m.ejected_slot = b.target_slot
