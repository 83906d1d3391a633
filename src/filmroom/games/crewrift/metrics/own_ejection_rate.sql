-- about: How often it is voted out as crew.
-- numerator: crew seats ejected
-- denominator: crew seats
-- unit: share
-- role: crew
-- range: 0 to 1
-- better: lower
-- lever: what draws suspicion to it, and how it answers
SELECT episode_id, ejected_slot AS slot, tally_tick AS tick, 1 AS numerator
FROM meetings
WHERE ejected_slot IS NOT NULL
