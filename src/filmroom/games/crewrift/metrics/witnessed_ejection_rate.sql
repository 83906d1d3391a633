-- about: How often it is voted out as an imposter, in games where a crewmate could see it kill.
-- numerator: such seats ejected
-- denominator: imposter seats with a witnessed kill
-- unit: share
-- role: imposter
-- range: 0 to 1
-- better: lower
-- lever: what draws suspicion to it, and how it answers
SELECT episode_id, slot, min(tick) AS tick, fate = 'ejected' AS numerator, 1 AS denominator
FROM kill_scenes JOIN seats USING (episode_id, slot)
WHERE witnesses > 0
GROUP BY episode_id, slot, fate
