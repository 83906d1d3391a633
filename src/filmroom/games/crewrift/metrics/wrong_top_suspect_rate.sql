-- about: How often it rates a crewmate at 0.5 or more, and above every imposter.
-- numerator: such rankings
-- denominator: rankings that rate an imposter
-- unit: share
-- role: crew
-- range: 0 to 1
-- better: lower
-- lever: which evidence it trusts
-- with: ratings
SELECT episode_id, slot, tick, 1 AS denominator,
  max(p) >= 0.5 AND max(p) > max(p) FILTER (imposter) AS numerator
FROM ratings
GROUP BY episode_id, slot, tick
HAVING bool_or(imposter)
