-- about: How often crew is in view as its cooldown ends.
-- numerator: cooldowns that ended with crew in view
-- denominator: cooldowns that ended
-- unit: share
-- role: imposter
-- range: 0 to 1
-- better: higher
-- lever: where it waits while the cooldown runs
SELECT episode_id, slot, tick_start AS tick, crew_in_view AS numerator, 1 AS denominator
FROM ready_windows
WHERE NOT carried_over
