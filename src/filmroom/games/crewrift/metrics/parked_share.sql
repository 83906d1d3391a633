-- about: How much of the time it stays put, while its kill is ready and no crewmate is in view.
-- numerator: such ticks under 40 px from where it was 120 ticks earlier
-- denominator: ready ticks with no crew in view
-- unit: share
-- role: imposter
-- range: 0 to 1
-- better: lower
-- view: sequential
-- lever: where it looks when nobody is in view
SELECT episode_id, slot, coalesce(parked_at, tick_start) AS tick,
  parked_ticks AS numerator, blind_ticks AS denominator
FROM stints LEFT JOIN (
  SELECT episode_id, slot, round, arg_max(tick_start, (tick_end - tick_start, tick_start)) AS parked_at
  FROM spells WHERE kind = 'parked' GROUP BY ALL
) USING (episode_id, slot, round)
