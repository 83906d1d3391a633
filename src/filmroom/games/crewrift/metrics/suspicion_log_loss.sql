-- about: Log loss of the same chances. The truth is given at least one chance in 1,000.
-- numerator: negative logs of the chance given to the truth
-- denominator: ratings of living players
-- unit: nats
-- role: crew
-- range: 0 to 6.91
-- better: lower
-- lever: how it weighs evidence into suspicion
-- with: ratings
SELECT episode_id, slot, -ln(greatest(if(imposter, p, 1 - p), 0.001)) AS numerator, 1 AS denominator
FROM ratings
