-- about: Log loss of the chances that it gives others of being an imposter. A chance below 0.001 counts as 0.001.
-- numerator: negative logs of the chance given to the truth
-- denominator: ratings of living players
-- unit: nats
-- role: crew
-- range: 0 to 6.91
-- better: lower
-- lever: how it weighs evidence into suspicion
-- with: ratings
SELECT episode_id, slot, tick, -ln(greatest(if(imposter, p, 1 - p), 0.001)) AS numerator, 1 AS denominator
FROM ratings
