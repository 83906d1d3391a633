"""Event rows, in the order that the game's expander gives them within a tick."""

from collections.abc import Iterator, Sequence
from typing import Any

from filmroom.games.crewrift.kernel.endings import WIN_REWARD
from filmroom.games.crewrift.kernel.meetings import MISSED_VOTE_REWARD
from filmroom.games.crewrift.kernel.state import NOBODY, Ballot, EventKind
from filmroom.games.crewrift.kernel.turns import IDLE_REWARD, KILL_REWARD, TASK_REWARD
from filmroom.games.crewrift.replays.expander.rows import ExpanderRow, RowNames, row
from filmroom.games.crewrift.replays.format import Chat
from filmroom.games.crewrift.replays.timeline import KernelEvent

# A row's stage within its tick, its place within the stage, its slot, key and own fields.
_Draft = tuple[int, tuple[int, ...], int, str, dict[str, Any]]
_PHASE, _CALL, _JOIN, _SOCKET, _KILL, _PLAYER, _TASK, _VOTE, _CHAT, _SCORE, _WIN, _EXTRA = range(12)


def event_rows(
    events: Sequence[KernelEvent], names: RowNames, chats: Sequence[Chat], extra: bool
) -> list[ExpanderRow]:
    """The rows for the events of one tick. `extra` adds kinds that the game's stream lacks."""
    tick = events[0].tick
    drafts = [
        draft
        for event in events
        for draft in _drafts(event, events, names, chats)
        if extra or draft[0] != _EXTRA
    ]
    return [
        row(tick, slot, key, **fields, actor_role=names.role(slot, tick), phase=names.phase(tick))
        for _, _, slot, key, fields in sorted(drafts, key=lambda draft: draft[:2])
    ]


def _drafts(
    e: KernelEvent, together: Sequence[KernelEvent], names: RowNames, chats: Sequence[Chat]
) -> Iterator[_Draft]:
    game_map = names.setup.map
    occupant = names.timeline.occupant(e.slot, e.tick)
    index = occupant.arrival if occupant else NOBODY

    def draft(stage: int, key: str, *place: int, **fields: Any) -> _Draft:
        return stage, place, e.slot, key, fields

    def score(amount: int, reason: str, stage: int = _SCORE) -> _Draft:
        return draft(stage, "score", index, amount=amount, reason=reason)

    def target(prefix: str) -> dict[str, Any]:
        role = names.role(e.target, e.tick)
        return {
            f"{prefix}_slot": e.target if role else NOBODY,
            f"{prefix}_label": names.label(e.target, e.tick),
            "secondary_role": role,
        }

    match e.kind:
        case EventKind.PHASE:
            yield draft(_PHASE, "phase")
        case EventKind.VOTING_OPENED if e.target == NOBODY:
            yield draft(_CALL, "vote_called_button")
        case EventKind.VOTING_OPENED:
            room = game_map.nearest_room(e.target_x, e.target_y)
            yield draft(_CALL, "vote_called_body", **target("body_owner"), room=room)
        case EventKind.JOIN:
            yield draft(_JOIN, "player_joined", index, label=names.label(e.slot, e.tick))
        case EventKind.DISCONNECT:
            yield draft(_SOCKET, "disconnected", index)
        case EventKind.RECONNECT:
            yield draft(_SOCKET, "reconnected", index)
        case EventKind.KILL:
            yield draft(_KILL, "kill", **target("victim"))
            room = game_map.nearest_room(e.target_x, e.target_y)
            yield (
                _KILL,
                (),
                e.target,
                "body",
                {"label": names.label(e.target, e.tick), "room": room},
            )
            yield score(KILL_REWARD, "killing")
        case EventKind.EJECTION:
            yield draft(_PLAYER, "died", index)
        case EventKind.TASK_STARTED:
            yield draft(_PLAYER, "started_task", index, task=e.value)
        case EventKind.ROOM_LEFT | EventKind.ROOM_ENTERED:
            key = "left_room" if e.kind == EventKind.ROOM_LEFT else "entered_room"
            joined = any(o.kind == EventKind.JOIN and o.slot == e.slot for o in together)
            yield draft(_JOIN if joined else _PLAYER, key, index, room=game_map.rooms[e.value].name)
        case EventKind.TASK_COMPLETED:
            killed = any(o.kind == EventKind.KILL and o.target == e.slot for o in together)
            fields = {"task": e.value, "while_dead": killed or not e.alive}
            yield draft(_TASK, "completed_task", e.value, index, **fields)
            yield score(TASK_REWARD, "completing task")
        case EventKind.VOTE:
            choice = {"target": "skip"} if e.target == NOBODY else target("target")
            yield draft(_VOTE, "vote_cast", **choice)
        case EventKind.CHAT:
            yield draft(_CHAT, "chat", text=chats[e.value].text)
        case EventKind.IDLE_PENALTY:
            yield score(IDLE_REWARD, "standing still")
        case EventKind.BALLOT if e.value == Ballot.MISSED:
            yield score(MISSED_VOTE_REWARD, "failing to vote or skip")
            yield draft(_EXTRA, "vote_missed")
        case EventKind.TIMED_OUT:
            yield score(e.value, "disconnect timeout")
        case EventKind.WIN:
            yield score(WIN_REWARD, "winning", _WIN)
        case EventKind.VENT:
            yield draft(_EXTRA, "vent", vent=e.value, exit=game_map.vent_exits[e.value])
        case EventKind.LEAVE:
            yield draft(_EXTRA, "player_left")
        case EventKind.TALLY:
            yield draft(_EXTRA, "vote_tally", **({} if e.target == NOBODY else target("ejected")))
        case EventKind.MEETING_CALLED:
            body = {} if e.target == NOBODY else target("body_owner")
            yield draft(_EXTRA, "meeting_called", **body)
