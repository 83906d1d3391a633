-- about: In its ratings of 0.5 or more: the mean chance given, minus the share who were imposters.
-- numerator: chances given, less imposters
-- denominator: ratings of 0.5 or more
-- unit: share
-- role: crew
-- range: -0.5 to 1
-- better: lower
-- lever: how much weight one piece of evidence carries
-- with: ratings
SELECT episode_id, slot, tick, p - imposter::INTEGER AS numerator, 1 AS denominator
FROM ratings
WHERE p >= 0.5
