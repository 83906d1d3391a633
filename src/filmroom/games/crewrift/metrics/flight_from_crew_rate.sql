-- about: How often it turns away when a crewmate comes up to it. It is read from paths, not intent.
-- numerator: flights
-- denominator: approaches by a crewmate
-- unit: share
-- role: crew
-- range: 0 to 1
-- better: lower
-- view: sequential
-- lever: whom it takes for a threat
SELECT p.episode_id, if(kind = 'flee', p.slot, target_slot) AS slot, tick_start AS tick,
  kind = 'flee' AS numerator, kind = 'approach' AS denominator
FROM spells p
JOIN seats comer
  ON comer.episode_id = p.episode_id AND comer.slot = if(kind = 'flee', target_slot, p.slot)
WHERE kind IN ('approach', 'flee') AND comer.role = 'crew'
