"""What happened to a seat at a tick, in words. For a vote, also what the seat believed."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from filmroom.analysis.moments import Case, Note, Suspicion
from filmroom.warehouse.store import Tables

Row = dict[str, Any]
_WANTED = """
    SELECT unnest($episodes::TEXT[]) AS episode_id, unnest($slots::INT[]) AS seat,
        unnest($ticks::BIGINT[]) AS tick, unnest($places::INT[]) AS place
"""
# Where several events share a tick, the first of these kinds is told.
_KINDS = (
    *("kill", "ejection", "tally", "vote", "chat", "chat_rejected", "meeting_called", "vent"),
    *("task_completed", "idle_penalty"),
)
_EVENTS = f"""
    SELECT place, e.kind, e.slot, e.target_slot, e.room, e.text, e.meeting,
        b.choice, b.target_slot AS voted_for
    FROM ({_WANTED}) w JOIN events e USING (episode_id, tick)
    LEFT JOIN ballots b ON b.episode_id = e.episode_id AND b.meeting = e.meeting AND b.slot = seat
    WHERE list_contains($kinds, e.kind) AND (
        e.slot = seat OR e.kind IN ('kill', 'ejection', 'tally', 'meeting_called')
    )
    QUALIFY row_number() OVER (
        PARTITION BY place
        ORDER BY (seat IN (e.slot, e.target_slot)) IS NOT true,
            list_position($kinds, e.kind), e.slot
    ) = 1
"""
# The last ranking that the seat logged in that meeting, before its ballot.
_BELIEFS = f"""
    WITH snapshots AS (
        SELECT place, w.episode_id, arg_max(t.data, t.server_tick) AS data
        FROM ({_WANTED}) w
        JOIN meetings m ON m.episode_id = w.episode_id
            AND w.tick BETWEEN m.tick + 1 AND coalesce(m.end_tick, w.tick)
        JOIN ballots b ON b.episode_id = m.episode_id AND b.meeting = m.meeting AND b.slot = seat
        JOIN trace_events t ON t.episode_id = w.episode_id AND t.slot = seat
            AND t.event = 'domain.suspicion_snapshot'
            AND t.server_tick BETWEEN m.tick AND least(w.tick, b.tick)
        GROUP BY place, w.episode_id
    )
    SELECT place, s.slot, s.color, s.role, max(entry.p) AS p
    FROM (
        SELECT *, unnest(try(from_json(data -> 'ranking', '[{{"color": "text", "p": "double"}}]')))
            AS entry
        FROM snapshots
    ) r JOIN seats s ON s.episode_id = r.episode_id AND s.color = entry.color
    WHERE isfinite(entry.p) GROUP BY ALL ORDER BY p DESC, s.slot
"""


def notes(tables: Tables, cases: Sequence[Case]) -> list[Note | None]:
    """See `Commentator.notes`."""
    wanted = {
        "episodes": [case.episode_id for case in cases],
        "slots": [case.slot for case in cases],
        "ticks": [case.tick for case in cases],
        "places": list(range(len(cases))),
    }
    events = {row["place"]: row for row in tables.rows(_EVENTS, wanted | {"kinds": list(_KINDS)})}
    beliefs, players = defaultdict(list), defaultdict[str, dict[int | None, str]](dict)
    for place, *suspicion in tables.tuples(_BELIEFS, wanted):
        beliefs[place].append(Suspicion(*suspicion))
    for key, slot, colour, role in tables.tuples("SELECT episode_id, slot, color, role FROM seats"):
        players[key][slot] = f"{colour} ({role})"
    found = list[Note | None]()
    for place, case in enumerate(cases):
        names = defaultdict(lambda: "a player", players[case.episode_id] | {case.slot: "itself"})
        what = _told(events[place], case.slot, names) if place in events else ""
        found.append(Note(what, beliefs[place]) if what or beliefs[place] else None)
    return found


def _told(event: Row, seat: int, names: dict[int | None, str]) -> str:
    actor, target = event["slot"], event["target_slot"]
    who = "It" if actor == seat else names[actor].capitalize()
    whom, where = names[target], f"in {event['room'] or 'a corridor'}"
    match event["kind"]:
        case "kill":
            return f"{who} killed {'it' if target == seat else whom} {where}."
        case "vote":
            return f"It voted {'to skip' if target is None else f'for {whom}'}."
        case "tally" | "ejection":
            out = target if event["kind"] == "tally" else actor
            ejected = {None: "Nobody", seat: "It"}.get(out) or names[out].capitalize()
            ballots = {"player": f"voted for {names[event['voted_for']]}", "skip": "voted to skip"}
            ballot = (ballots | {"none": "not voted"}).get(event["choice"])
            return f"{ejected} was ejected." + (f" It had {ballot}." if ballot else "")
        case "chat":
            return f'It said "{event["text"]}"'
        case "chat_rejected":
            return f'The game rejected its line "{event["text"]}"'
        case "meeting_called" if target is None:
            return f"{who} pressed the button."
        case "meeting_called":
            return f"{who} reported {'its body' if target == seat else f'the body of {whom}'}."
    done = {"vent": "vented", "task_completed": "finished a task"}
    return f"It {done.get(event['kind'], 'was penalized for standing still')} {where}."
