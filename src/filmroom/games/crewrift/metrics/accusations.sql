-- about: Meetings in which its chat named another living player.
-- numerator: accusations
-- denominator: seats played
-- unit: accusations a seat
-- range: 0 to any
-- lever: whom it accuses, and on what evidence
SELECT episode_id, slot, tick, 1 AS numerator
FROM accusations
