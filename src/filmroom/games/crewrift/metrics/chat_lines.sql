-- about: Lines of its chat that the game accepted.
-- numerator: accepted lines
-- denominator: seats played
-- unit: lines a seat
-- range: 0 to any
-- house: fixed
-- lever: when it speaks in a meeting
SELECT episode_id, slot, tick, 1 AS numerator
FROM events
WHERE kind = 'chat'
