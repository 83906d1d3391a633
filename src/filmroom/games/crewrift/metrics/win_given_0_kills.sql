-- about: Imposter win rate with no kill.
-- numerator: wins with no kill
-- denominator: imposter seats with no kill
-- unit: share
-- kind: outcome
-- role: imposter
-- range: 0 to 1
SELECT episode_id, slot, win AND kills = 0 AS numerator, kills = 0 AS denominator
FROM seats
