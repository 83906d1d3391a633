"""The whole stream of rows for one replay."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from filmroom.games.crewrift.kernel.state import EventKind
from filmroom.games.crewrift.replays.expander import context
from filmroom.games.crewrift.replays.expander.events import event_rows
from filmroom.games.crewrift.replays.expander.rows import ExpanderRow, RowNames, row
from filmroom.games.crewrift.replays.history import History, history_of, states_at
from filmroom.games.crewrift.replays.timeline import Timeline
from filmroom.games.crewrift.replays.verification import Verification


def expand(
    verified: Verification, snapshot_every: int = 0, extra: bool = False
) -> Iterator[ExpanderRow]:
    """Yields the rows of every verified tick, and of no other."""
    return _rows(verified, history_of(verified), snapshot_every, extra)


def _rows(
    verified: Verification, history: History, snapshot_every: int, extra: bool
) -> Iterator[ExpanderRow]:
    timeline = Timeline(history.events, verified.setup)
    names = RowNames(verified.setup, timeline)
    by_tick = groupby(timeline.of_kind(*EventKind), lambda event: event.tick)
    events = {tick: [*group] for tick, group in by_tick}
    role_ticks = {event.tick for event in timeline.of_kind(EventKind.ROLE_DEALT)}
    snapshots: set[int] = set()
    intervals = defaultdict(list)
    if snapshot_every:
        snapshots.update(range(snapshot_every, verified.last_tick + 1, snapshot_every))
        for sighting in np.sort(history.sightings, order=["tick_end", "rank"]):
            intervals[int(sighting["tick_start"])].append(sighting)

    yield from context.opening_rows(verified.setup, snapshot_every)
    ticks = sorted({*events, *snapshots, *intervals})
    for tick, game in zip(ticks, states_at(verified, ticks), strict=True):
        rows = (
            event_rows(events[tick], names, verified.replay.chats, extra) if tick in events else []
        )
        if tick in role_ticks:
            yield from context.manifest_rows(game, names)
        if tick in snapshots or (snapshot_every and rows):
            yield from context.state_rows(game, names)
        yield from (context.interval_row(sighting, names) for sighting in intervals[tick])
        yield from rows
    yield from _closing_rows(verified)


def _closing_rows(verified: Verification) -> Iterator[ExpanderRow]:
    if (tick := verified.diverged_at) is not None:
        yield row(tick, -1, "trace_warning", message="hash failed", fail_tick=tick)
        yield row(tick, -1, "trace_complete", complete=False, fail_tick=tick, outcome="unknown")
        return
    tick, complete = verified.last_tick + 1, verified.status == "verified"
    if not complete:
        yield row(tick, -1, "trace_warning", message="replay truncated", fail_tick=tick)
    outcome = verified.outcome or "unknown"
    yield row(tick, -1, "trace_complete", complete=complete, tick_count=tick, outcome=outcome)
