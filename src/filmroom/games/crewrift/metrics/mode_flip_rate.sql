-- about: How often its mode changes while it is alive and in play.
-- numerator: changes of mode, times the 1,440 ticks of a minute
-- denominator: living play ticks in rounds with a logged mode
-- unit: changes a minute
-- range: 0 to any
-- better: lower
-- view: sequential
-- lever: the rules that switch its mode
WITH logged AS (
  SELECT episode_id, slot, round, ticks, server_tick,
    mode != lag(mode) OVER (PARTITION BY episode_id, slot, round ORDER BY server_tick, tick) AS flip
  FROM trace_positions JOIN stints USING (episode_id, slot)
  WHERE mode IS NOT NULL AND server_tick >= tick_start AND server_tick < tick_start + ticks
)
SELECT episode_id, slot, min(server_tick) FILTER (flip) AS tick,
  1440 * count(*) FILTER (flip) AS numerator, ticks AS denominator
FROM logged
GROUP BY episode_id, slot, round, ticks
