-- about: How far the nearest crewmate is 50 ticks before its cooldown ends.
-- numerator: distances to the nearest living crew
-- denominator: cooldowns that ended 50 ticks or more into a round
-- unit: pixels
-- role: imposter
-- range: 0 to any
-- better: lower
-- view: sequential
-- lever: where it waits while the cooldown runs
SELECT episode_id, slot, tick_start AS tick, nearest_crew_50_before AS numerator, 1 AS denominator
FROM ready_windows
WHERE nearest_crew_50_before IS NOT NULL
