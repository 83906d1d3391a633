-- about: How often the accused is ejected, when that is the first player named in its meeting.
-- numerator: accused ejected
-- denominator: such accusations
-- unit: share
-- range: 0 to 1
-- lever: when it speaks in a meeting
SELECT a.episode_id, a.slot, a.tick, m.ejected_slot IS NOT DISTINCT FROM a.target_slot AS numerator, 1 AS denominator
FROM accusations a
JOIN meetings m ON m.episode_id = a.episode_id AND m.meeting = a.meeting
QUALIFY a.target_slot = first(a.target_slot)
  OVER (PARTITION BY a.episode_id, a.meeting ORDER BY a.tick, a.slot)
