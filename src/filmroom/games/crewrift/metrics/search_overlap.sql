-- about: How well the places it searches match where the crew are, while its kill is ready and none is in view.
-- numerator: Bhattacharyya overlap in each round, times its blind ticks
-- denominator: ready ticks with no crew in view
-- unit: share
-- role: imposter
-- range: 0 to 1
-- lever: where it looks when nobody is in view
SELECT episode_id, slot, coalesce(ready_at, tick_start) AS tick,
  search_overlap * blind_ticks AS numerator, blind_ticks AS denominator
FROM stints LEFT JOIN (
  SELECT episode_id, slot, round, min(tick_start) AS ready_at FROM ready_windows GROUP BY ALL
) USING (episode_id, slot, round)
WHERE search_overlap IS NOT NULL
