-- about: How often it takes itself for the wrong role.
-- numerator: seats that logged the wrong role
-- denominator: seats that logged a role
-- unit: share
-- range: 0 to 1
-- better: lower
-- lever: how it reads the role screen
SELECT episode_id, slot, 1 AS denominator,
  bool_or(wrong) AS numerator, min(server_tick) FILTER (wrong) AS tick
FROM (
  SELECT episode_id, slot, t.server_tick, try(t.data ->> 'role') AS believed,
    (believed = 'imposter') != (s.role = 'imposter') AS wrong
  FROM trace_events t
  JOIN seats s USING (episode_id, slot)
  WHERE t.event = 'domain.role_resolved' AND s.role IS NOT NULL
)
WHERE believed IN ('crew', 'crewmate', 'imposter')
GROUP BY episode_id, slot
