"""Putting a trace on the server's tick."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from filmroom._util.files.lines import json_objects
from filmroom.games.crewrift.artifacts.trace import Trace
from filmroom.games.crewrift.kernel.state import Array

_LARGEST_TICK = 2**31 - 1
_MOST_CHANGES = 200  # of phase, which are plenty to align by


def _is_sane(column: str) -> pc.Expression:
    """Whether a tick is one that sums and products cannot overflow on."""
    return (pc.field(column) >= -_LARGEST_TICK) & (pc.field(column) <= _LARGEST_TICK)


class Clock:
    """Maps a policy's own ticks to the server's.

    Attributes:
        basis: `logged` if the trace says, `aligned` if it was worked out from the changes of
            phase, or None if nothing ties the two together.
    """

    def __init__(self, trace: Trace, true_phases: Sequence[tuple[int, str]], speed: int) -> None:
        self._own_clock, self._speed = trace.own_clock, speed
        pairs = trace.positions.select(["tick", "server_tick"])
        pairs = pairs.filter(_is_sane("tick") & _is_sane("server_tick")).sort_by("tick")
        self._own: Array = pairs["tick"].to_numpy()
        self._server: Array = pairs["server_tick"].to_numpy()
        self.basis: str | None = "logged"
        if trace.own_clock and not len(pairs):
            offset = _phase_offset(trace, true_phases, speed)
            self.basis = None if offset is None else "aligned"
            self._own, self._server = np.array([0]), np.array([offset or 0])

    def server_ticks(self, own: pa.ChunkedArray) -> pa.Array:
        """A tick with no row of its own runs on from the row before, or takes the very first."""
        if not self._own_clock:
            return own
        if self.basis is None:
            return pa.nulls(len(own), pa.int64())
        ticks = own.fill_null(0).to_numpy()
        unknown = own.is_null().to_numpy() | (ticks < -_LARGEST_TICK) | (ticks > _LARGEST_TICK)
        row = np.maximum(np.searchsorted(self._own, ticks, side="right") - 1, 0)
        server = self._server[row] + np.maximum(ticks - self._own[row], 0) * self._speed
        return pa.array(server, mask=unknown)


def _phase_offset(trace: Trace, true_phases: Sequence[tuple[int, str]], speed: int) -> int | None:
    """The offset on which most pairs of a believed and a true change to one phase agree."""
    changes = trace.events.filter(pc.field("event") == "domain.phase_change").drop_null()
    votes: Counter[int] = Counter()
    for change in changes.filter(_is_sane("tick"))[:_MOST_CHANGES].to_pylist():
        believed = next(json_objects([change["data"]]), {})
        if believed.get("from") != "unknown":
            ticks = (tick for tick, phase in true_phases if phase == believed.get("to"))
            votes.update(tick - change["tick"] * speed for tick in ticks)
    return min(votes, key=lambda offset: (-votes[offset], abs(offset)), default=None)
