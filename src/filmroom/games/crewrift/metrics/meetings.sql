-- about: Meetings in its games, whoever called them.
-- numerator: meetings
-- denominator: seats played
-- unit: meetings a game
-- range: 0 to any
SELECT episode_id, slot, tick, 1 AS numerator
FROM seats JOIN meetings USING (episode_id)
