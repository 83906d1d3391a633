-- about: How far its trace is from the server's clock. Over 30 ticks, joins to the replay are unreliable.
-- numerator: sizes of each seat's median gap between a logged and a true change of phase
-- denominator: seats that logged such a change
-- unit: ticks
-- range: 0 to any
-- better: lower
-- lever: which tick it logs
SELECT episode_id, slot, min(server_tick) AS tick, median(gap) AS gap,
  abs(median(gap)) AS numerator, 1 AS denominator
FROM (
  SELECT episode_id, t.slot, t.server_tick,
    arg_min(t.server_tick::BIGINT - e.tick, abs(t.server_tick::BIGINT - e.tick)) AS gap
  FROM trace_events t
  JOIN events e USING (episode_id)
  WHERE t.event = 'domain.phase_change' AND e.kind = 'phase' AND e.text = try(t.data ->> 'to')
    AND t.server_tick IS NOT NULL
    AND try(t.data ->> 'from') IS DISTINCT FROM 'unknown'  -- joining a phase is no change
  GROUP BY ALL
)
GROUP BY episode_id, slot
