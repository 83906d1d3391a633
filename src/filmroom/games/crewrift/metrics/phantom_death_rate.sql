-- about: How often a player that it logs as dead is still alive over 30 ticks later.
-- numerator: deaths logged that had not happened
-- denominator: deaths logged
-- unit: share
-- range: 0 to 1
-- better: lower
-- lever: how it tells players' colours apart
WITH notices AS (
  SELECT t.episode_id, t.slot, s.slot AS victim, min(t.server_tick) AS tick
  FROM trace_events t
  JOIN seats s ON s.episode_id = t.episode_id AND s.color = try(t.data ->> 'color')
  WHERE t.event = 'domain.player_died' AND t.server_tick IS NOT NULL
  GROUP BY ALL
), deaths AS (  -- an ejection is shown to all at the tally, before it takes effect
  SELECT episode_id, if(kind = 'leave', slot, target_slot) AS victim, min(tick) AS tick
  FROM events
  WHERE kind IN ('kill', 'tally', 'leave')
  GROUP BY ALL
)
SELECT episode_id, n.slot, n.tick, coalesce(d.tick - n.tick > 30, true) AS numerator, 1 AS denominator
FROM notices n
LEFT JOIN deaths d USING (episode_id, victim)
