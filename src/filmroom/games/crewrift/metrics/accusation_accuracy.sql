-- about: How often it accuses an imposter.
-- numerator: accusations of imposters
-- denominator: accusations
-- unit: share
-- role: crew
-- range: 0 to 1
-- better: higher
-- lever: whom it accuses, and on what evidence
SELECT a.episode_id, a.slot, a.tick, target.role = 'imposter' AS numerator, 1 AS denominator
FROM accusations a
JOIN seats target ON target.episode_id = a.episode_id AND target.slot = a.target_slot
