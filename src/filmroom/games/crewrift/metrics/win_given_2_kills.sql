-- about: Imposter win rate with two kills.
-- numerator: wins with two kills
-- denominator: imposter seats with two kills
-- unit: share
-- kind: outcome
-- role: imposter
-- range: 0 to 1
SELECT episode_id, slot, win AND kills = 2 AS numerator, kills = 2 AS denominator
FROM seats
