-- about: An example of your own metric. Copy it to make another.
-- numerator: trips through a vent
-- denominator: imposter seats
-- unit: trips a seat
-- role: imposter
-- range: 0 to any
SELECT episode_id, slot, 1 AS numerator
FROM events
WHERE kind = 'vent'
