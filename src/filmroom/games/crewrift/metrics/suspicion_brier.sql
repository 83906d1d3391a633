-- about: Brier score of the chances that it gives others of being an imposter, at meetings.
-- numerator: squared errors
-- denominator: ratings of living players
-- unit: squared error
-- role: crew
-- range: 0 to 1
-- better: lower
-- lever: how it weighs evidence into suspicion
-- with: ratings
SELECT episode_id, slot, tick, p, imposter, (p - imposter::INTEGER) ** 2 AS numerator, 1 AS denominator
FROM ratings
