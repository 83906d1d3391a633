-- about: How often it learns of another's killing over 240 ticks after it.
-- numerator: killings noticed late
-- denominator: killings by others that it noticed while alive
-- unit: share
-- range: 0 to 1
-- better: lower
-- lever: where it patrols, and how it notices bodies
WITH notices AS (
  SELECT t.episode_id, t.slot, s.slot AS victim, min(t.server_tick) AS tick
  FROM trace_events t
  JOIN seats s ON s.episode_id = t.episode_id AND s.color = try(t.data ->> 'color')
  WHERE t.event = 'domain.player_died' AND t.server_tick IS NOT NULL
  GROUP BY ALL
), deaths AS (  -- an ejection is shown to all at the tally, before it takes effect
  SELECT episode_id, if(kind = 'leave', slot, target_slot) AS victim, min(tick) AS tick,
    arg_min(kind, tick) AS kind, arg_min(slot, tick) AS killer
  FROM events
  WHERE kind IN ('kill', 'tally', 'leave')
  GROUP BY ALL
)
SELECT n.episode_id, n.slot, n.tick, n.tick - d.tick > 240 AS numerator, 1 AS denominator
FROM notices n
JOIN deaths d USING (episode_id, victim)
LEFT JOIN deaths own ON own.episode_id = n.episode_id AND own.victim = n.slot
WHERE d.kind = 'kill' AND d.killer != n.slot AND n.tick >= d.tick AND coalesce(own.tick > n.tick, true)
