-- about: How much of its chat the game let through.
-- numerator: lines accepted
-- denominator: lines sent
-- unit: share
-- range: 0 to 1
-- better: higher
-- lever: when it speaks in a meeting
SELECT episode_id, slot, tick, kind = 'chat' AS numerator, 1 AS denominator
FROM events
WHERE kind IN ('chat', 'chat_rejected')
