-- about: Meetings that it called itself.
-- numerator: reports and button presses
-- denominator: seats played
-- unit: meetings a seat
-- range: 0 to any
-- lever: what it does on seeing a body
SELECT episode_id, caller_slot AS slot, tick, 1 AS numerator
FROM meetings
