"""Converting the ticks in a policy's trace to the server's ticks."""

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


def _usable(column: pa.ChunkedArray) -> tuple[Array, Array]:
    """Returns a column's ticks, and which are neither null nor large enough to overflow."""
    ticks = column.fill_null(_LARGEST_TICK + 1).to_numpy()
    return ticks, (ticks >= -_LARGEST_TICK) & (ticks <= _LARGEST_TICK)


class Clock:
    """Maps a policy's own ticks to the server's.

    Attributes:
        basis: `logged` if the trace says, `aligned` if it was worked out from the changes of
            phase, or None if nothing ties the two together.
    """

    def __init__(self, trace: Trace, true_phases: Sequence[tuple[int, str]], speed: int) -> None:
        self._own_clock, self._speed = trace.own_clock, speed
        own, has_own = _usable(trace.positions["tick"])
        server, has_server = _usable(trace.positions["server_tick"])
        pairs = np.flatnonzero(has_own & has_server)
        pairs = pairs[own[pairs].argsort(kind="stable")]
        self._own, self._server = own[pairs], server[pairs]
        self.basis: str | None = "logged"
        if trace.own_clock and not len(pairs):
            offset = _phase_offset(trace, true_phases, speed)
            self.basis = None if offset is None else "aligned"
            self._own, self._server = np.array([0]), np.array([offset or 0])

    def server_ticks(self, own: pa.ChunkedArray) -> pa.Array:
        """Returns the server's ticks. One with no logged pair counts on from the pair before it."""
        if not self._own_clock:
            return own
        if self.basis is None:
            return pa.nulls(len(own), pa.int64())
        ticks, is_known = _usable(own)
        row = np.maximum(np.searchsorted(self._own, ticks, side="right") - 1, 0)
        server = self._server[row] + np.maximum(ticks - self._own[row], 0) * self._speed
        return pa.array(server, mask=~is_known)


def _phase_offset(trace: Trace, true_phases: Sequence[tuple[int, str]], speed: int) -> int | None:
    """The offset on which most pairs of a believed and a true change to one phase agree."""
    changes = trace.events.filter(pc.field("event") == "domain.phase_change").drop_null()
    votes: Counter[int] = Counter()
    for change in changes.filter(_usable(changes["tick"])[1])[:_MOST_CHANGES].to_pylist():
        believed = next(json_objects([change["data"]]), {})
        if believed.get("from") != "unknown":
            ticks = (tick for tick, phase in true_phases if phase == believed.get("to"))
            votes.update(tick - change["tick"] * speed for tick in ticks)
    return min(votes, key=lambda offset: (-votes[offset], abs(offset)), default=None)
