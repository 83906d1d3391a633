-- about: How well its blind search matches where the crew then are, on 32 px cells.
-- numerator: Bhattacharyya overlap in each round, times its blind ticks
-- denominator: ready ticks with no crew in view
-- unit: share
-- role: imposter
-- range: 0 to 1
-- lever: where it looks when nobody is in view
SELECT episode_id, slot, tick_start AS tick,
  search_overlap * blind_ticks AS numerator, blind_ticks AS denominator
FROM stints
WHERE search_overlap IS NOT NULL
