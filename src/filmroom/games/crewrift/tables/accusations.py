"""Finding who accused whom in a meeting's chat."""

import re
from typing import Any

from filmroom.games.crewrift.kernel.state import EventKind
from filmroom.games.crewrift.replays.timeline import Timeline
from filmroom.games.crewrift.replays.verification import Verification

_RELEVANT = (
    EventKind.JOIN,
    EventKind.MEETING_CALLED,
    EventKind.CHAT,
    EventKind.KILL,
    EventKind.EJECTION,
    EventKind.LEAVE,
)
_DEFENDS = re.compile(r"\b(clear|safe|innocent|vouch\w*|not sus\w*)\b")


def accusations(verified: Verification, timeline: Timeline) -> list[dict[str, Any]]:
    """Returns each seat's first accepted line in a meeting that names another living player.

    A player is named by colour or by name. A line that defends someone accuses nobody.
    """
    rows, spoken = [], set()
    living: dict[int, list[str]] = {}
    meeting = 0
    for event in timeline.of_kind(*_RELEVANT):
        if event.kind == EventKind.JOIN:
            colour = verified.setup.colours[event.slot].name
            name = verified.setup.names[event.value]
            living[event.slot] = [word.lower() for word in (colour, name) if word]
        elif event.kind == EventKind.MEETING_CALLED:
            meeting += 1
        elif event.kind != EventKind.CHAT:
            living.pop(event.target if event.kind == EventKind.KILL else event.slot, None)
        elif (meeting, event.slot) not in spoken:
            text = verified.replay.chats[event.value].text
            if (target := _first_named(text.lower(), living, event.slot)) is not None:
                spoken.add((meeting, event.slot))
                who = {"meeting": meeting, "slot": event.slot, "target_slot": target}
                rows.append(who | {"tick": event.tick, "text": text})
    return rows


def _first_named(text: str, living: dict[int, list[str]], speaker: int) -> int | None:
    mentions = [
        (found.start(), -len(word), slot)
        for slot, words in living.items()
        for word in words
        if word in text and (found := re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text))
    ]
    others = [slot for _, _, slot in sorted(mentions) if slot != speaker]
    return others[0] if others and not _DEFENDS.search(text) else None
