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
