-- about: How much of its life it has just one imposter within 64 px.
-- numerator: such ticks
-- denominator: living play ticks
-- unit: share
-- range: 0 to 1
-- better: lower
-- lever: whom it stays close to
SELECT episode_id, slot, tick_start + ticks // 2 AS tick, one_imposter_ticks AS numerator, ticks AS denominator
FROM stints
