"""Beliefs and actions that the replay contradicts, one at a time."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from filmroom.analysis.audit import Discrepancy
from filmroom.games.crewrift.analysis.audit.scope import AuditedSeats, discrepancy


class _Check(NamedTuple):
    """Its metric, or else its query, has a row per case, whose `numerator` marks a mistake.

    A query may add a `cause`, which `detail` then breaks the count down by.
    """

    kind: str
    detail: str
    advice: str
    metric: str | None = None
    query: str = ""


_REJECTED_CHAT = """
SELECT episode_id, e.slot, e.tick, e.kind = 'chat_rejected' AS numerator,
  CASE WHEN NOT e.alive THEN 'while dead'
    WHEN coalesce(e.tick BETWEEN m.voting_tick AND coalesce(m.tally_tick, e.tick), false)
    THEN 'too soon or empty' ELSE 'outside voting' END AS cause
FROM events e LEFT JOIN meetings m USING (episode_id, meeting)
WHERE e.kind IN ('chat', 'chat_rejected')
"""
# Only the living have a ballot, so a seat without one was dead.
_VOTE_DECISIONS = """
SELECT t.episode_id, t.slot, m.meeting, max(t.server_tick) AS tick,
  arg_max(try(t.data ->> 'target'), t.server_tick) AS intended, b.choice, b.target_slot
FROM trace_events t
JOIN meetings m ON m.episode_id = t.episode_id AND t.server_tick BETWEEN m.tick AND m.tally_tick
LEFT JOIN ballots b ON b.episode_id = t.episode_id AND b.meeting = m.meeting AND b.slot = t.slot
WHERE t.event IN ('domain.meeting_vote_selected', 'domain.vote_cast')
GROUP BY ALL
"""
_DEAD_VOTES = f"SELECT episode_id, slot, tick, choice IS NULL AS numerator FROM ({_VOTE_DECISIONS})"
_LOST_VOTES = f"""
SELECT d.episode_id, d.slot, d.tick,
  CASE WHEN choice = 'none' THEN 'never arrived'
    WHEN choice != 'void' AND (intended = 'skip' OR s.slot IS NOT NULL)
      AND s.slot IS DISTINCT FROM d.target_slot THEN 'went elsewhere' END AS cause,
  cause IS NOT NULL AS numerator
FROM ({_VOTE_DECISIONS}) d
LEFT JOIN seats s ON s.episode_id = d.episode_id AND s.color = d.intended
WHERE choice IS NOT NULL
"""
_FALSE_PROOF = """
SELECT t.episode_id, t.slot, min(t.server_tick) AS tick, s.role = 'crew' AS numerator
FROM trace_events t
JOIN seats s ON s.episode_id = t.episode_id AND s.color = try(t.data ->> 'color')
WHERE t.event = 'domain.imposter_confirmed' AND s.role IS NOT NULL
GROUP BY t.episode_id, t.slot, s.slot, s.role
"""
_SELF_SUSPICION = """
SELECT episode_id, slot, t.server_tick AS tick,
  coalesce(list_bool_or([entry.color = s.color AND entry.p > 0 FOR entry IN ranking]), false)
    AS numerator
FROM (
  SELECT *, try(from_json(data -> 'ranking', '[{"color": "text", "p": "double"}]')) AS ranking
  FROM trace_events WHERE event = 'domain.suspicion_snapshot'
) t
JOIN seats s USING (episode_id, slot)
WHERE s.role = 'crew' AND ranking IS NOT NULL
"""

_CHECKS = (
    _Check(
        "wrong_role",
        "It logged the wrong role for itself in {} seats",
        "Check how it reads the role screen.",
        "wrong_role_rate",
    ),
    _Check(
        "wrong_teammate",
        "{} players that it took for partners were crew",
        "Check how it reads colours on the role screen.",
        "wrong_teammate_rate",
    ),
    _Check(
        "phantom_death",
        "{} deaths that it logged had not happened",
        "Check how it reads colours; a mix-up may show in some seats only.",
        "phantom_death_rate",
    ),
    _Check(
        "false_proof",
        "{} players that it confirmed as imposters were crew",
        "Its rule for witnessing a kill or a vent also matches bystanders.",
        query=_FALSE_PROOF,
    ),
    _Check(
        "suspects_itself",
        "As crew, it rates itself a possible imposter in {} rankings",
        "It may take its own sprite for another player. The other checks skip these ratings.",
        query=_SELF_SUSPICION,
    ),
    _Check(
        "lost_vote",
        "{} votes that it logged while alive were not counted as logged",
        "Judge its votes by the table `ballots`, and have it vote earlier.",
        query=_LOST_VOTES,
    ),
    _Check(
        "vote_while_dead",
        "{} votes that it logged came from a dead seat",
        "The game ignored them, so counts from its trace overstate its voting. Use `ballots`.",
        query=_DEAD_VOTES,
    ),
    _Check(
        "rejected_chat",
        "The game rejected {} lines that it sent",
        "Nobody read them. Only the living may speak, during voting, with a pause between lines.",
        "chat_acceptance",
        _REJECTED_CHAT,
    ),
    _Check(
        "vote_against_belief",
        "{} ballots went to a crewmate while it rated an imposter at least as high",
        "Its voting rule overrides its suspicions, or breaks ties badly.",
        "vote_against_belief_rate",
    ),
    _Check(
        "wrong_top_suspect",
        "In {} rankings a crewmate was first, at 0.5 or more, above every imposter",
        "Open the examples to see which evidence misled it.",
        "wrong_top_suspect_rate",
    ),
    _Check(
        "late_death",
        "It learned of {} killings over 240 ticks late",
        "Some bodies lie out of its sight until a meeting. Compare the rate between versions.",
        "late_death_rate",
    ),
)


def findings(scope: AuditedSeats) -> Iterator[Discrepancy]:
    """One finding for each check and policy with at least one mistake."""
    for check in _CHECKS:
        found = scope.rows(check.query) if check.query else scope.metric_rows(str(check.metric))
        for policy, rows in found.items():
            if not (cases := [row for row in rows if row["numerator"]]):
                continue
            detail = check.detail.format(f"{len(cases):,} of {len(rows):,}")
            if causes := Counter(case["cause"] for case in cases if "cause" in case):
                detail += ": " + ", ".join(f"{n:,} {cause}" for cause, n in causes.most_common())
            yield discrepancy(
                check.kind,
                policy,
                cases,
                len(rows),
                f"{detail}.",
                check.advice,
                check.metric,
                share=len(cases) / len(rows),
            )
