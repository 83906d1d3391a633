-- about: How long it is alive and in play. Quick wins shorten it, so it may be an effect of winning.
-- numerator: living play ticks
-- denominator: seats played
-- unit: play ticks
-- range: 0 to any
-- better: higher
SELECT episode_id, slot, tick_start + ticks AS tick, ticks AS numerator
FROM stints
