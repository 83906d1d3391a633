-- about: How often it walks straight back to the room that it came from.
-- numerator: entries to the room last left, or the one before
-- denominator: room entries on foot
-- unit: share
-- range: 0 to 1
-- better: lower
-- view: sequential
-- lever: how it chooses where to go next
SELECT episode_id, slot, tick_start AS tick, room_returns AS numerator, room_entries AS denominator
FROM stints
