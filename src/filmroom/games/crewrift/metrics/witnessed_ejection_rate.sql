-- about: The same after a kill that living crew, the victim aside, had a line of sight on.
-- numerator: such seats ejected
-- denominator: imposter seats with a witnessed kill
-- unit: share
-- role: imposter
-- range: 0 to 1
-- better: lower
-- lever: what draws suspicion to it, and how it answers
SELECT DISTINCT k.episode_id, k.slot, killer.fate = 'ejected' AS numerator, 1 AS denominator
FROM events k
JOIN seats killer USING (episode_id, slot)
JOIN sightings v ON v.episode_id = k.episode_id AND v.target_slot = k.slot
  AND v.target_kind = 'player' AND v.tick_start <= k.tick AND v.observer_slot != k.target_slot
  -- The end of the game closes sightings on the very tick of its last kill.
  AND k.tick < v.tick_end + (v.ended_by = 'phase_changed')::INT
JOIN seats witness ON witness.episode_id = v.episode_id AND witness.slot = v.observer_slot
WHERE k.kind = 'kill' AND witness.role = 'crew'
