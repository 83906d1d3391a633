-- about: How often it walks into a room.
-- numerator: entries on foot, times 1,000
-- denominator: living play ticks
-- unit: entries per 1,000 ticks
-- range: 0 to any
-- lever: how it chooses where to go next
SELECT episode_id, slot, tick_start AS tick, 1000 * room_entries AS numerator, ticks AS denominator
FROM stints
