-- about: Play between one meeting and the next.
-- numerator: play ticks between meetings
-- denominator: pairs of consecutive meetings
-- unit: play ticks
-- range: 0 to any
SELECT s.episode_id, s.slot, next.tick, next.play_tick - m.play_tick AS numerator, 1 AS denominator
FROM seats s
JOIN meetings m USING (episode_id)
JOIN meetings next ON next.episode_id = m.episode_id AND next.meeting = m.meeting + 1
