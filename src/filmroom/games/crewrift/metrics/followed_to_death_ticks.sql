-- about: How long it is within 48 px of a victim in view, in the 144 ticks before a kill.
-- numerator: such ticks
-- denominator: kills that it outlived, by anyone
-- unit: play ticks
-- range: 0 to any
-- view: sequential
-- lever: whom it stays close to
SELECT episode_id, slot, coalesce(killed_at, tick_start) AS tick, trailing_ticks AS numerator, deaths AS denominator
FROM stints LEFT JOIN (
  SELECT episode_id, round, min(tick) AS killed_at FROM kill_scenes GROUP BY ALL
) USING (episode_id, round)
