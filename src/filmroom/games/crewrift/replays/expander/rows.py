"""The fields that every row has, and how rows name players."""

from typing import Any

from filmroom.games.crewrift.kernel.state import PHASE_NAMES, ROLE_NAMES
from filmroom.games.crewrift.replays.timeline import Timeline
from filmroom.games.crewrift.setup import Setup

ExpanderRow = dict[str, Any]
_PROVENANCE = {"schema_version": "crewrift-events/v1", "source": "replay", "confidence": 1.0}


def row(tick: int, slot: int, key: str, **fields: Any) -> ExpanderRow:
    """One line of the stream. Fields that are None are left out."""
    value = {name: field for name, field in fields.items() if field is not None}
    return {"ts": tick, "player": slot, "key": key, "value": _PROVENANCE | value}


class RowNames:
    """How a player, or the phase, is written after a tick."""

    def __init__(self, setup: Setup, timeline: Timeline) -> None:
        self.setup, self.timeline = setup, timeline

    def label(self, slot: int, tick: int) -> str:
        occupant = self.timeline.occupant(slot, tick)
        return f"{self.setup.colours[slot].name}({occupant.name if occupant else 'unknown'})"

    def role(self, slot: int, tick: int) -> str | None:
        occupant = self.timeline.occupant(slot, tick)
        return ROLE_NAMES[occupant.role] if occupant else None

    def phase(self, tick: int) -> str:
        return PHASE_NAMES[self.timeline.phase(tick)]
