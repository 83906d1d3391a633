"""Pictures of what a policy logged against the truth: its positions and its suspicions."""

from collections import Counter

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import PercentFormatter

from filmroom.analysis.audit import SuspicionQuality
from filmroom.analysis.pictures import INK, MUTED, Picture, Subject, drawing
from filmroom.games.crewrift.analysis.audit import suspicion
from filmroom.games.crewrift.analysis.audit.clocks import in_step
from filmroom.games.crewrift.analysis.audit.coordinates import OWN_ERRORS, SEEN_ERRORS
from filmroom.games.crewrift.analysis.audit.scope import open_scope
from filmroom.games.crewrift.analysis.plots import canvas
from filmroom.games.crewrift.analysis.plots.canvas import (
    BLUE,
    GREEN,
    PALE,
    VERMILION,
    key,
    printable,
)
from filmroom.games.crewrift.analysis.plots.selection import (
    Need,
    OneGame,
    nothing_to_draw,
    open_game,
)
from filmroom.games.crewrift.kernel.state import Array
from filmroom.warehouse.store import Warehouse

_AROUND_TICKS, _MOST_DOTS, _MOST_POLICIES = 120, 400, 6
_LOGGED_POSITIONS = Need(
    "a trace of its positions",
    "(s.episode_id, s.slot) IN (SELECT (episode_id, slot) FROM trace_positions"
    " WHERE x NOTNULL AND y NOTNULL AND server_tick NOTNULL)",
    is_trace=True,
)


def beliefs(warehouse: Warehouse, subject: Subject) -> Picture:
    """One seat's logged track over its true one, and the errors. A tick narrows it to then."""
    with open_game(warehouse, subject, _LOGGED_POSITIONS) as game:
        player, tick = game.suited[0], subject.tick
        span = (0, game.end_tick) if tick is None else (tick - _AROUND_TICKS, tick + _AROUND_TICKS)
        own, seen = (
            _columns(game, f"SELECT tick, x, y, dx, dy FROM ({errors})", player.slot, span)
            for errors in (OWN_ERRORS, SEEN_ERRORS)
        )
        true = _columns(game, "SELECT tick, x, y FROM positions", player.slot, span)
        if not len(own):
            raise nothing_to_draw(subject, f"a position logged in play near tick {tick or 0}")
        title = f"{player}: logged positions against true ones"
        with drawing(11, 9) as figure:
            panels = figure.subplot_mosaic("mm;et", height_ratios=[2, 1], width_ratios=[1, 2])
            _draw_tracks(panels["m"], game, true, own)
            _draw_errors(panels["e"], own, seen)
            canvas.shade_meetings(panels["t"], game)
            _draw_over_time(panels["t"], true, own)
            keys = [
                key("true path", colour=INK, linewidth=1),
                key("itself, as logged", "o", VERMILION),
                key("others, as logged", "s", GREEN),
                key("meeting", "s", PALE),
                canvas.vent_key(),
            ]
            canvas.frame(figure, f"{title}\n{game.episode_id}", keys)
            caption = f"{title}, in {game.episode_id}. An exact policy has every error at (0, 0)."
            return canvas.finished(figure, game.file_name("beliefs", player.slot, tick), caption)


def _columns(game: OneGame, select: str, slot: int, span: tuple[int, int]) -> Array:
    query = f"{select} WHERE slot = $1 AND tick BETWEEN $2 AND $3 ORDER BY ALL"
    table = game.tables.query(query, [slot, *span])
    return np.column_stack([column.to_numpy() for column in table.columns])


def _draw_tracks(axes: Axes, game: OneGame, true: Array, own: Array) -> None:
    canvas.draw_floor(axes, game.map, canvas.view_of(true[:, 1:], 240, 2))
    steps, jumps = canvas.steps_of(true[:, 1:])
    axes.add_collection(LineCollection(list(steps[~jumps]), colors=INK, linewidths=1, zorder=5))
    dots = own[:: len(own) // _MOST_DOTS + 1]
    canvas.mark(axes, dots[:, 1:3] + dots[:, 3:], "o", VERMILION, 12, linewidths=0)


def _draw_errors(axes: Axes, own: Array, seen: Array) -> None:
    notes, reach = [], 8.0
    for whose, rows, colour, marker, size in (
        ("others", seen, GREEN, "s", 170),
        ("itself", own, VERMILION, "o", 90),
    ):
        if errors := Counter(map(tuple, rows[:, 3:].tolist())):
            (dx, dy), times = errors.most_common(1)[0]
            sizes = 6 + size * np.array(list(errors.values())) / times
            xs, ys = np.array(list(errors)).T
            axes.scatter(xs, ys, s=sizes, color=colour, marker=marker, zorder=3)
            notes.append(f"{whose}: ({dx:+}, {dy:+}) in {times / len(rows):.0%} of {len(rows):,}")
            reach = max(reach, 1.3 * float(np.percentile(abs(rows[:, 3:]), 99)))
    axes.axhline(0, color=MUTED, linewidth=0.7)
    axes.axvline(0, color=MUTED, linewidth=0.7)
    axes.set(xlim=(-reach, reach), ylim=(reach, -reach))
    axes.set(xlabel="logged x − true x (px)", ylabel="logged y − true y (px)")
    axes.set_title("\n".join(reversed(notes)), size=10)


def _draw_over_time(axes: Axes, true: Array, own: Array) -> None:
    axes.set_xlim(true[0, 0] - 10, true[-1, 0] + 10)
    distances = np.hypot(own[:, 3], own[:, 4])
    axes.scatter(own[:, 0], distances, s=8, color=VERMILION, linewidths=0, zorder=3)
    axes.set(xlabel="server tick", ylabel="error (px)", ylim=(-0.5, 1.2 * max(distances.max(), 5)))
    axes.set_title(
        f"Its own error: last logged at {own[-1, 0]}, in play until {true[-1, 0]}", size=10
    )


def calibration(warehouse: Warehouse, subject: Subject) -> Picture:
    """For each policy that logs suspicions as crew, the chance given against how often it held."""
    with open_scope(warehouse, [subject.policy] if subject.policy else [], subject.episode_id) as s:
        qualities = sorted(suspicion.assess(in_step(s))[0], key=lambda quality: -quality.ratings)
    if not (qualities := qualities[:_MOST_POLICIES]):
        raise nothing_to_draw(subject, "a trace of suspicions as crew", is_trace=True)
    columns = min(len(qualities), 3)
    rows, side = -(-len(qualities) // columns), 6.4 if columns == 1 else 4.2
    title = "Suspicion at meetings: how often it comes true"
    with drawing(side * columns, 0.9 + side * rows) as figure:
        for place, quality in enumerate(qualities, 1):
            _draw_calibration(figure.add_subplot(rows, columns, place), quality)
        keys = [
            key("ratings, 95% interval", "o", BLUE),
            key("calibrated", colour=MUTED, linestyle="--"),
        ]
        canvas.frame(figure, title, keys)
        caption = f"{title}. Below the diagonal, a policy is surer than it should be."
        return canvas.finished(figure, "calibration", caption)


def _draw_calibration(axes: Axes, quality: SuspicionQuality) -> None:
    axes.plot([0, 1], [0, 1], color=MUTED, linestyle="--", linewidth=1)
    for group in quality.bins:
        axes.vlines(group.believed, group.low, group.high, colors=BLUE)
        axes.scatter(group.believed, group.observed, color=BLUE, zorder=3)
        top = group.high + 0.025
        axes.text(
            group.believed,
            top,
            f"n={group.ratings:,}",
            size=8,
            ha="center",
            path_effects=canvas.HALO,
        )
    axes.set(xlim=(-0.07, 1.07), ylim=(-0.03, 1.07))
    axes.set(xlabel="chance given", ylabel="share who were imposters")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    scores = f"Brier {quality.brier:.3f}; a constant guess {quality.base_rate_brier:.3f}"
    axes.set_title(f"{printable(quality.policy, 36)}\n{scores}", size=10)
