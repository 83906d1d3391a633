-- about: How often a player whom it accuses is ejected in that meeting.
-- numerator: accused ejected
-- denominator: accusations
-- unit: share
-- range: 0 to 1
-- better: higher
-- lever: whom it accuses, and on what evidence
SELECT a.episode_id, a.slot, a.tick, m.ejected_slot IS NOT DISTINCT FROM a.target_slot AS numerator, 1 AS denominator
FROM accusations a
JOIN meetings m ON m.episode_id = a.episode_id AND m.meeting = a.meeting
