-- about: How much of its life it spends in a mode: idle, or the one named, as in mode_share:hunt.
-- numerator: ticks in that mode
-- denominator: living play ticks with a logged mode
-- unit: share
-- range: 0 to 1
-- lever: the rules that switch its mode
-- each: mode = idle
WITH changes AS (
  SELECT episode_id, slot, server_tick, tick, mode
  FROM trace_positions
  WHERE mode IS NOT NULL AND server_tick IS NOT NULL
  QUALIFY mode IS DISTINCT FROM lag(mode) OVER (PARTITION BY episode_id, slot ORDER BY server_tick, tick)
), held AS (
  -- A trace may have a row a tick or a row a decision, so a mode holds until the next one.
  SELECT episode_id, slot, mode, server_tick AS since,
    lead(server_tick) OVER (PARTITION BY episode_id, slot ORDER BY server_tick, tick) AS until
  FROM changes
)
SELECT episode_id, slot, mode, greatest(since, tick_start) AS tick,
  least(until, tick_start + ticks) - greatest(since, tick_start) AS numerator,
  numerator AS denominator
FROM held JOIN stints USING (episode_id, slot)
WHERE numerator > 0
