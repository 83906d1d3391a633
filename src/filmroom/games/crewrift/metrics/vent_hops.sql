-- about: Trips through a vent.
-- numerator: trips
-- denominator: imposter seats
-- unit: trips a seat
-- role: imposter
-- range: 0 to any
-- lever: when it uses vents
SELECT episode_id, slot, tick, 1 AS numerator
FROM events
WHERE kind = 'vent'
