-- about: How long it takes to report a body once it has seen it.
-- numerator: play ticks from first sight to its report
-- denominator: bodies that it saw and reported
-- unit: play ticks
-- range: 0 to any
-- better: lower
-- view: sequential
-- lever: what it does on seeing a body
SELECT seen.episode_id, slot, first_sight AS tick, m.tick - first_sight AS numerator, 1 AS denominator
FROM (
  SELECT episode_id, observer_slot AS slot, target_slot AS body_slot, min(tick_start) AS first_sight
  FROM sightings
  WHERE target_kind = 'body'
  GROUP BY ALL
) seen
JOIN meetings m ON m.episode_id = seen.episode_id AND m.body_slot = seen.body_slot
  AND m.caller_slot = seen.slot
