-- about: Calibration where it decides votes: the chance given less the share of imposters, in ratings of 0.5 or more.
-- numerator: chances given, less imposters
-- denominator: ratings of 0.5 or more
-- unit: share
-- role: crew
-- range: -0.5 to 1
-- better: lower
-- lever: how much weight one piece of evidence carries
-- with: ratings
SELECT episode_id, slot, p - imposter::INTEGER AS numerator, 1 AS denominator
FROM ratings
WHERE p >= 0.5
