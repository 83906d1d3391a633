-- about: How often it rates an imposter above a crewmate in the same meeting. Guessing gives a half.
-- numerator: pairs in the right order, and half the ties
-- denominator: pairs of a rated imposter and a rated crewmate
-- unit: share
-- role: crew
-- range: 0 to 1
-- better: higher
-- lever: how it weighs evidence into suspicion
-- with: ratings
SELECT episode_id, slot, guilty.tick, (sign(guilty.p - innocent.p) + 1) / 2 AS numerator, 1 AS denominator
FROM ratings guilty
JOIN ratings innocent USING (episode_id, slot, meeting)
WHERE guilty.imposter AND NOT innocent.imposter
