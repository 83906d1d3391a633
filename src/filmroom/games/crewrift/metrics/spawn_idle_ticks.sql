-- about: How long it takes to get 32 px from the table when play starts or resumes.
-- numerator: play ticks at the table
-- denominator: rounds begun alive
-- unit: play ticks
-- range: 0 to any
-- better: lower
-- lever: what it does as play starts or resumes
SELECT episode_id, slot, tick_start AS tick, spawn_ticks AS numerator, 1 AS denominator
FROM stints
