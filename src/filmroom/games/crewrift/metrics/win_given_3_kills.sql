-- about: Imposter win rate with three kills or more.
-- numerator: wins with three kills or more
-- denominator: imposter seats with three kills or more
-- unit: share
-- kind: outcome
-- role: imposter
-- range: 0 to 1
SELECT episode_id, slot, win AND kills >= 3 AS numerator, kills >= 3 AS denominator
FROM seats
