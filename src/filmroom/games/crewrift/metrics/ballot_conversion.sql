-- about: How often an imposter whom it votes for is ejected.
-- numerator: hits whose target that meeting ejected
-- denominator: hits
-- unit: share
-- role: crew
-- range: 0 to 1
-- better: higher
-- lever: how it chooses its vote
SELECT b.episode_id, b.slot, b.tick, m.ejected_slot IS NOT DISTINCT FROM b.target_slot AS numerator, 1 AS denominator
FROM ballots b
JOIN seats target ON target.episode_id = b.episode_id AND target.slot = b.target_slot
JOIN meetings m ON m.episode_id = b.episode_id AND m.meeting = b.meeting
WHERE target.role = 'imposter'
