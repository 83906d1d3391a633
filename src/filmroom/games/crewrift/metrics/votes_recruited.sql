-- about: Votes that other players cast for a player after it accuses them, in the same meeting.
-- numerator: such ballots
-- denominator: accusations
-- unit: ballots an accusation
-- range: 0 to any
-- lever: whom it accuses, and on what evidence
SELECT a.episode_id, a.slot, min(a.tick) AS tick, count(b.slot) AS numerator, 1 AS denominator
FROM accusations a
LEFT JOIN ballots b ON b.episode_id = a.episode_id AND b.meeting = a.meeting
  AND b.target_slot = a.target_slot AND b.slot != a.slot AND b.tick > a.tick
GROUP BY a.episode_id, a.slot, a.meeting
