-- about: Crew ejected in the game, whoever voted for it.
-- numerator: crew ejections in its games
-- denominator: crew seats
-- unit: ejections a game
-- role: crew
-- range: 0 to any
-- better: lower
SELECT s.episode_id, s.slot, m.tally_tick AS tick, 1 AS numerator
FROM seats s
JOIN meetings m USING (episode_id)
JOIN seats ejected ON ejected.episode_id = m.episode_id AND ejected.slot = m.ejected_slot
WHERE ejected.role = 'crew'
