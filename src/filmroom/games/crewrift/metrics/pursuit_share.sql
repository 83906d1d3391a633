-- about: How much of the time it moves towards crew, while its kill is ready and no crewmate is in view.
-- numerator: such ticks closing on the nearest crew by over 0.25 px
-- denominator: ready ticks with no crew in view
-- unit: share
-- role: imposter
-- range: 0 to 1
-- view: sequential
-- lever: where it looks when nobody is in view
SELECT episode_id, slot, coalesce(ready_at, tick_start) AS tick, pursuit_ticks AS numerator, blind_ticks AS denominator
FROM stints LEFT JOIN (
  SELECT episode_id, slot, round, min(tick_start) AS ready_at FROM ready_windows GROUP BY ALL
) USING (episode_id, slot, round)
