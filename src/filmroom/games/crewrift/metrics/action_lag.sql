-- about: How long its chat and votes take to reach the game after it logs them.
-- numerator: each seat's median ticks from logging an action to its arrival
-- denominator: seats with such an action
-- unit: ticks
-- range: 0 to any
-- better: lower
-- lever: how long each decision takes
WITH sent AS (  -- the game cuts long lines, so a line is known by its start
  SELECT episode_id, slot, server_tick AS tick,
    if(event = 'domain.vote_cast', 'vote', 'chat ' || left(trim(try(data ->> 'text')), 20)) AS action
  FROM trace_events
  WHERE event IN ('domain.vote_cast', 'domain.chat_sent')
), arrived AS (
  SELECT episode_id, slot, tick, if(kind = 'vote', 'vote', 'chat ' || left(text, 20)) AS action
  FROM events
  WHERE kind IN ('vote', 'chat', 'chat_rejected')
), lags AS (  -- pairing backwards keeps a lost action from looking like a late one
  SELECT episode_id, slot, action, sent.tick, min(arrived.tick::BIGINT - sent.tick) AS lag
  FROM arrived
  ASOF JOIN sent USING (episode_id, slot, action, tick)
  GROUP BY ALL
)
SELECT episode_id, slot, arg_max(tick, lag) AS tick, median(lag) AS numerator, 1 AS denominator
FROM lags
GROUP BY episode_id, slot
