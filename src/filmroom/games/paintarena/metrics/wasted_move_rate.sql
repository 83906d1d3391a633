-- about: How often a move gains no tile.
-- numerator: moves that gained no tile
-- denominator: moves
-- unit: share
-- range: 0 to 1
-- better: lower
SELECT episode_id, slot, kind IS NULL AS numerator, 1 AS denominator
FROM positions LEFT JOIN events USING (episode_id, slot, tick)
