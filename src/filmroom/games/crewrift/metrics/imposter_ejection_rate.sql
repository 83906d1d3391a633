-- about: How often it is voted out as an imposter.
-- numerator: imposter seats ejected
-- denominator: imposter seats
-- unit: share
-- role: imposter
-- range: 0 to 1
-- better: lower
-- lever: what draws suspicion to it, and how it answers
SELECT episode_id, ejected_slot AS slot, tally_tick AS tick, 1 AS numerator
FROM meetings
WHERE ejected_slot IS NOT NULL
