WITH snapshots AS (  -- a living crewmate's last ranking before its ballot
  SELECT episode_id, slot, meeting, max(t.server_tick) AS tick, arg_max(t.data, t.server_tick) AS data
  FROM trace_events t
  JOIN seats s USING (episode_id, slot)
  JOIN ballots b USING (episode_id, slot)
  JOIN meetings m USING (episode_id, meeting)
  WHERE t.event = 'domain.suspicion_snapshot' AND s.role = 'crew'
    AND t.server_tick BETWEEN m.tick AND coalesce(b.tick, m.tally_tick)
  GROUP BY ALL
), ratings AS (  -- of the other living players
  SELECT r.episode_id, r.slot, r.meeting, r.tick, s.slot AS suspect, r.entry.p, s.role = 'imposter' AS imposter
  FROM (
    SELECT *, unnest(try(from_json(data -> 'ranking', '[{"color": "text", "p": "double"}]'))) AS entry
    FROM snapshots
  ) r
  JOIN seats s ON s.episode_id = r.episode_id AND s.color = r.entry.color
  JOIN ballots b ON b.episode_id = r.episode_id AND b.meeting = r.meeting AND b.slot = s.slot
  WHERE s.slot != r.slot AND r.entry.p BETWEEN 0 AND 1
)
