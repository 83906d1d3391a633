-- about: How often it sees a body and is not the one to report it.
-- numerator: such bodies
-- denominator: bodies that it saw
-- unit: share
-- role: crew
-- range: 0 to 1
-- better: lower
-- view: sequential
-- lever: what it does on seeing a body
SELECT seen.episode_id, slot, first_sight AS tick, m.tick IS NULL AS numerator, 1 AS denominator
FROM (
  SELECT episode_id, observer_slot AS slot, target_slot AS body_slot, min(tick_start) AS first_sight
  FROM sightings
  WHERE target_kind = 'body'
  GROUP BY ALL
) seen
LEFT JOIN meetings m ON m.episode_id = seen.episode_id AND m.body_slot = seen.body_slot
  AND m.caller_slot = seen.slot
