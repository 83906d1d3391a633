"""What went wrong for each seat of a game, and how the game ended."""

from typing import NamedTuple

from filmroom.analysis.losses import Setback
from filmroom.warehouse.store import Tables

_LONG_UNUSED_TICKS = 480
_ENDINGS = {
    "parity": "The imposters won by matching the crew's numbers.",
    "ejections": "The crew won by ejecting every imposter.",
    "tasks": "The crew won by finishing the tasks.",
    "time_limit": "The crew won at the time limit.",
}
_SHARED = """
WITH ejections AS (
    SELECT episode_id, meeting, ejected_slot AS ejected, s.role, s.color,
        coalesce(end_tick, tally_tick) AS ejected_at
    FROM meetings JOIN seats s USING (episode_id) WHERE s.slot = ejected_slot
), votes AS (
    SELECT episode_id, b.slot, b.tick, voter.role AS voter_role, t.role, t.color,
        ejected_slot IS NOT DISTINCT FROM t.slot AS is_out
    FROM ballots b JOIN meetings USING (episode_id, meeting)
    JOIN seats voter USING (episode_id, slot) JOIN seats t USING (episode_id)
    WHERE choice = 'player' AND t.slot = target_slot AND b.slot != t.slot
), seen_kills AS (
    SELECT episode_id, k.slot AS killer, k.round AS meeting, k.tick AS killed_at,
        v.observer_slot AS witness
    FROM kill_scenes k JOIN sightings v USING (episode_id)
    JOIN seats s USING (episode_id)
    WHERE v.target_slot = k.slot AND v.target_kind = 'player' AND s.slot = v.observer_slot
        AND s.role = 'crew' AND s.slot != k.target_slot AND k.witnesses > 0
        AND k.tick >= v.tick_start AND k.tick < v.tick_end
)
"""


class _Kind(NamedTuple):
    """A kind of setback. `rows` gives the episode, slot, tick and sentence of each case."""

    words: str
    lever: str
    rows: str


_KINDS = (  # the gravest first
    _Kind(
        "voted out a crewmate",
        "how it chooses its vote",
        """
        SELECT episode_id, slot, tick, 'It voted for ' || color || ', a crewmate, who was ejected.'
        FROM votes WHERE is_out AND voter_role = 'crew' AND role = 'crew'
        """,
    ),
    _Kind(
        "voted out its partner",
        "how it chooses its vote",
        """
        SELECT episode_id, slot, tick, 'It voted for ' || color || ', its partner, who was ejected.'
        FROM votes WHERE is_out AND voter_role = 'imposter' AND role = 'imposter'
        """,
    ),
    _Kind(
        "was seen killing, and voted out",
        "how many witnesses it accepts for a kill",
        """
        SELECT episode_id, killer, min(killed_at),
            'It killed in sight of crew, and the next meeting ejected it.'
        FROM seen_kills JOIN ejections USING (episode_id, meeting) WHERE ejected = killer
        GROUP BY episode_id, killer
        """,
    ),
    _Kind(
        "was voted out",
        "what draws suspicion to it, and how it answers",
        """
        SELECT episode_id, ejected, ejected_at, 'It was ejected.' FROM ejections
        WHERE (episode_id, meeting, ejected)
            NOT IN (SELECT (episode_id, meeting, killer) FROM seen_kills)
        """,
    ),
    _Kind(
        "saw a kill, and did not vote for the killer",
        "how it notices a kill",
        """
        SELECT episode_id, b.slot, b.tick,
            'It had ' || min(s.color) || ' in sight during a kill, and voted otherwise.'
        FROM seen_kills JOIN ballots b USING (episode_id, meeting) JOIN seats s USING (episode_id)
        WHERE b.slot = witness AND s.slot = killer AND b.tick IS NOT NULL
        GROUP BY episode_id, b.slot, b.tick
        HAVING NOT bool_or(b.target_slot IS NOT DISTINCT FROM killer)
        """,
    ),
    _Kind(
        "left its kill unused for 20 seconds or more",
        "how it finds a victim, and when it decides to kill",
        f"""
        SELECT episode_id, slot, tick_end, format(
            'Its kill was ready for {{:,}} ticks before {{}}.', tick_end - tick_start,
            CASE ended_by WHEN 'kill' THEN 'it killed' WHEN 'meeting' THEN 'a meeting began'
                WHEN 'leave' THEN 'it left' ELSE 'the game ended' END
        ) FROM ready_windows WHERE tick_end - tick_start >= {_LONG_UNUSED_TICKS}
        """,
    ),
    _Kind(
        "wasted a vote on a crewmate",
        "how it chooses its vote",
        """
        SELECT episode_id, slot, tick, 'It voted for ' || color || ', a crewmate.'
        FROM votes WHERE NOT is_out AND voter_role = 'crew' AND role = 'crew'
        """,
    ),
    _Kind(
        "let a vote time out",
        "how long each decision takes",
        """
        SELECT episode_id, slot, tally_tick, 'It cast no vote.'
        FROM ballots JOIN meetings USING (episode_id, meeting) WHERE choice = 'none'
        """,
    ),
    _Kind(
        "stood still with tasks to do",
        "how it notices that it is stuck",
        """
        SELECT episode_id, slot, min(tick), 'It was penalized for standing still.'
        FROM events WHERE kind = 'idle_penalty' GROUP BY episode_id, slot
        """,
    ),
    _Kind(
        "was killed with no crew in sight",
        "whom it stays close to",
        """
        SELECT episode_id, target_slot, tick, 'It was killed, and no crewmate saw it.'
        FROM kill_scenes WHERE witnesses = 0
        """,
    ),
)


def setbacks(tables: Tables) -> list[Setback]:
    """See `LossReader.setbacks`."""
    each = " UNION ALL ".join(f"SELECT {n}, * FROM ({kind.rows})" for n, kind in enumerate(_KINDS))
    rows = tables.tuples(
        f"""
        {_SHARED} FROM ({each}) s(kind, episode_id, slot, tick, what)
        SEMI JOIN (FROM episodes WHERE replay_status = 'verified') USING (episode_id) ORDER BY ALL
        """
    )
    return [
        Setback(key, slot, tick, what, _KINDS[n].words, _KINDS[n].lever)
        for n, key, slot, tick, what in rows
    ]


def endings(tables: Tables) -> dict[str, tuple[int | None, str]]:
    """See `LossReader.endings`."""
    rows = tables.tuples(
        """
        SELECT episode_id, if(replay_status = 'verified', coalesce(tick, ticks), NULL), end_reason
        FROM episodes LEFT JOIN (
            SELECT episode_id, min(tick) AS tick FROM events
            WHERE kind = 'phase' AND text = 'GameOver' GROUP BY ALL
        ) USING (episode_id)
        """
    )
    return {key: (tick, _ENDINGS.get(reason, "")) for key, tick, reason in rows}
