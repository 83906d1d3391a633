-- about: How often a player that it takes for its partner is crew.
-- numerator: crewmates taken for partners
-- denominator: players taken for partners
-- unit: share
-- role: imposter
-- range: 0 to 1
-- better: lower
-- lever: how it reads the role screen
SELECT t.episode_id, t.slot, min(t.server_tick) AS tick, s.role = 'crew' AS numerator, 1 AS denominator
FROM (
  SELECT *, unnest(try(from_json(data -> 'teammate_colors', '["text"]'))) AS color
  FROM trace_events
  WHERE event = 'domain.role_resolved'
) t
JOIN seats s USING (episode_id, color)
WHERE s.slot != t.slot
GROUP BY t.episode_id, t.slot, s.slot, s.role
