-- about: How often a move paints over the rival's tile.
-- numerator: tiles taken from the rival
-- denominator: moves
-- unit: share
-- range: 0 to 1
SELECT episode_id, slot, kind IS NOT DISTINCT FROM 'steal' AS numerator, 1 AS denominator
FROM positions LEFT JOIN events USING (episode_id, slot, tick)
