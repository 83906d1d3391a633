-- about: How much of its life it has just one crewmate within 64 px.
-- numerator: such ticks
-- denominator: living play ticks
-- unit: share
-- range: 0 to 1
-- lever: whom it stays close to
SELECT episode_id, slot, tick_start + ticks // 2 AS tick, one_crewmate_ticks AS numerator, ticks AS denominator
FROM stints
