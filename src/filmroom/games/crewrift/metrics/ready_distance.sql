-- about: How far the nearest crewmate is as its cooldown ends.
-- numerator: distances to the nearest living crew
-- denominator: cooldowns that ended
-- unit: pixels
-- role: imposter
-- range: 0 to any
-- better: lower
-- lever: where it waits while the cooldown runs
SELECT episode_id, slot, tick_start AS tick, nearest_crew AS numerator, 1 AS denominator
FROM ready_windows
WHERE NOT carried_over AND nearest_crew IS NOT NULL
