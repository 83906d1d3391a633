-- about: How often it learns of another's killing over 240 ticks after it.
-- numerator: killings noticed late
-- denominator: killings by others that it noticed while alive
-- unit: share
-- range: 0 to 1
-- better: lower
-- lever: where it patrols, and how it notices bodies
-- with: deaths
SELECT n.episode_id, n.slot, n.tick, n.tick - d.tick > 240 AS numerator, 1 AS denominator
FROM notices n
JOIN deaths d USING (episode_id, victim)
LEFT JOIN deaths own ON own.episode_id = n.episode_id AND own.victim = n.slot
WHERE d.kind = 'kill' AND d.killer != n.slot AND n.tick >= d.tick AND coalesce(own.tick > n.tick, true)
