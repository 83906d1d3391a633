-- about: How often its language model answered, where it might have fallen back on rules.
-- numerator: decisions by the model
-- denominator: decisions and fallbacks
-- unit: share
-- range: 0 to 1
-- lever: its model's deadline and error handling
SELECT episode_id, slot, if(event = 'domain.meeting_llm_decision', count, 0) AS numerator, count AS denominator
FROM trace_counts
WHERE event IN ('domain.meeting_llm_decision', 'domain.meeting_llm_fallback')
