-- about: How often it kills when its kill is ready and a crewmate is in view.
-- numerator: opportunities with its kill during them or within 30 ticks after
-- denominator: spells of being ready with crew in view
-- unit: share
-- role: imposter
-- range: 0 to 1
-- better: higher
-- view: sequential
-- lever: when it decides to kill
SELECT o.episode_id, o.slot, o.tick_start AS tick, count(k.tick) > 0 AS numerator, 1 AS denominator
FROM spells o
LEFT JOIN kill_scenes k ON k.episode_id = o.episode_id AND k.slot = o.slot AND k.round = o.round
  AND k.tick >= o.tick_start AND k.tick < o.tick_end + 30
WHERE o.kind = 'opportunity'
GROUP BY o.episode_id, o.slot, o.tick_start
