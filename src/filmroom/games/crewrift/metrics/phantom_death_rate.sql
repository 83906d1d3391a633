-- about: How often a player that it logs as dead is still alive over 30 ticks later.
-- numerator: deaths logged that had not happened
-- denominator: deaths logged
-- unit: share
-- range: 0 to 1
-- better: lower
-- lever: how it tells players' colours apart
-- with: deaths
SELECT episode_id, n.slot, n.tick, coalesce(d.tick - n.tick > 30, true) AS numerator, 1 AS denominator
FROM notices n
LEFT JOIN deaths d USING (episode_id, victim)
