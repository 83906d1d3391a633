-- about: Imposter win rate with one kill.
-- numerator: wins with one kill
-- denominator: imposter seats with one kill
-- unit: share
-- kind: outcome
-- role: imposter
-- range: 0 to 1
SELECT episode_id, slot, win AND kills = 1 AS numerator, kills = 1 AS denominator
FROM seats
