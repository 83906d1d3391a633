-- about: How much of its life it has two players or more within 64 px.
-- numerator: such ticks
-- denominator: living play ticks
-- unit: share
-- range: 0 to 1
-- lever: whom it stays close to
SELECT episode_id, slot, tick_start + ticks // 2 AS tick, crowd_ticks AS numerator, ticks AS denominator
FROM stints
