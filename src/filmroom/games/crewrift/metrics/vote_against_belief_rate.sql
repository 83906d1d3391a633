-- about: How often it votes for a crewmate while it rates an imposter at least as high.
-- numerator: such ballots
-- denominator: ballots on players whom it rated
-- unit: share
-- role: crew
-- range: 0 to 1
-- better: lower
-- lever: the rule that turns suspicion into a vote
-- with: ratings
SELECT episode_id, slot, b.tick, 1 AS denominator,
  NOT chosen.imposter AND bool_or(other.imposter AND other.p >= chosen.p) AS numerator
FROM ballots b
JOIN ratings chosen USING (episode_id, slot, meeting)
JOIN ratings other USING (episode_id, slot, meeting)
WHERE chosen.suspect = b.target_slot
GROUP BY episode_id, slot, b.tick, chosen.imposter
