-- about: How often it kills again before any meeting.
-- numerator: pairs with no meeting between
-- denominator: pairs of consecutive kills
-- unit: share
-- role: imposter
-- range: 0 to 1
-- view: sequential
-- lever: where it leaves bodies, and how soon it hunts again
SELECT episode_id, slot, tick, 1 AS denominator,
  round = lag(round) OVER (PARTITION BY episode_id, slot ORDER BY tick) AS numerator
FROM kill_scenes
QUALIFY numerator IS NOT NULL
