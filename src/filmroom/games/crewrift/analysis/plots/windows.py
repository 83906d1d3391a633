"""The picture of how players move before and after an event."""

import numpy as np
from matplotlib.axes import Axes

from filmroom._util.units import counted
from filmroom.analysis.movement import Curve, Windows
from filmroom.analysis.pictures import MUTED, Picture, Subject, drawing
from filmroom.games.crewrift.analysis.plots import canvas
from filmroom.games.crewrift.analysis.plots.canvas import (
    AMBER,
    BLUE,
    GREEN,
    VERMILION,
    key,
)
from filmroom.games.crewrift.analysis.plots.selection import nothing_to_draw, sample_on_one_map
from filmroom.games.crewrift.analysis.windows import aligned_windows
from filmroom.games.crewrift.kernel.state import Array
from filmroom.warehouse.store import Warehouse

_MEASURES = ("distance", "displacement", "company")
# Each group's colour and dashes.
_GROUPS = {
    "actor": (VERMILION, "-"),
    "target": (GREEN, "-."),
    "other crew": (BLUE, "--"),
    "other imposters": (AMBER, ":"),
}
_PARTIES = {
    "kill": {"actor": "killer", "target": "victim"},
    "meeting_called": {"actor": "caller", "target": "reported victim"},
}


def windows(warehouse: Warehouse, subject: Subject) -> Picture:
    """Mean distances and company around the subject's events, and how many each point rests on."""
    event = subject.event or "kill"
    map_name, ids = sample_on_one_map(warehouse, subject)
    with warehouse.open(ids) as tables:
        found = [
            aligned_windows(tables, event, measure, policy=subject.policy, role=subject.role)
            for measure in _MEASURES
        ]
    if not found[0].events:
        raise nothing_to_draw(subject, f"an event {event!r}")
    actor = canvas.who(subject, "anyone")
    title = (
        f"Around {canvas.printable(event, 120)!r} by {actor} on {map_name}: "
        f"{counted(found[0].events, 'event')} in {counted(found[0].episodes, 'episode')}"
    )
    names = _PARTIES.get(event, {})
    with drawing(11.5, 7.6) as figure:
        *panels, support = figure.subplots(2, 2).flat
        for axes, measured in zip(panels, found, strict=True):
            _draw_means(axes, measured)
        for curve in found[1].curves:
            _draw_curve(support, curve, "events")
        support.set_title("Events at each point; a meeting or a death ends a window", size=10)
        support.set_ylabel("events")
        for axes in figure.axes:
            axes.axvline(0, color=MUTED, linewidth=0.8)
            axes.set(xlabel="play ticks from the event", ylim=(0, None))
        keys = [
            key(names.get(group, group), colour=colour, linestyle=dashes, linewidth=2)
            for group, (colour, dashes) in _GROUPS.items()
            if any(curve.group == group for one in found for curve in one.curves)
        ]
        canvas.frame(figure, f"{title}\nLines are means; bands are 95% intervals", keys)
        caption = f"{title}. Lines are means over events, with 95% bands clustered by episode."
        return canvas.finished(figure, f"windows-{event[:40]}", caption)


def _draw_means(axes: Axes, measured: Windows) -> None:
    for curve in measured.curves:
        _draw_curve(axes, curve, "mean")
        offsets, low, high = (_column(curve, name) for name in ("offset", "low", "high"))
        axes.fill_between(offsets, low, high, color=_GROUPS[curve.group][0], alpha=0.16, lw=0)
    # The band of a point with two or three events would flatten everything else.
    if means := [p.mean for curve in measured.curves for p in curve.points if p.mean]:
        axes.set_ylim(0, 1.25 * max(means))
    axes.set_title(measured.about, size=10)
    axes.set_ylabel(measured.unit)


def _draw_curve(axes: Axes, curve: Curve, name: str) -> None:
    colour, dashes = _GROUPS[curve.group]
    axes.plot(_column(curve, "offset"), _column(curve, name), color=colour, ls=dashes, lw=2)


def _column(curve: Curve, name: str) -> Array:
    """What is missing becomes NaN, which leaves a gap in the line."""
    return np.array([getattr(point, name) for point in curve.points], dtype=float)
