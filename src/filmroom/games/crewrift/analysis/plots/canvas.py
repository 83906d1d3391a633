"""What the pictures share: colours, the floor, markers, titles and legends."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from filmroom._util.units import counted
from filmroom.analysis.pictures import INK, MUTED, Picture, Subject, png_of
from filmroom.games.crewrift.analysis.plots.selection import OneGame
from filmroom.games.crewrift.kernel.state import Array
from filmroom.games.crewrift.maps.model import GameMap

# Okabe and Ito's colours, which stay apart under each common colour blindness.
BLUE, VERMILION, GREEN, AMBER = "#0072b2", "#d55e00", "#009e73", "#e69f00"
ROLE_COLOURS: dict[str | None, str] = {"crew": BLUE, "imposter": VERMILION, None: MUTED}
FLOOR, PALE = "#eef0f4", "#d5d9e0"
HALO = [withStroke(linewidth=3, foreground="white")]

_MARGIN, _SMALLEST_NAMED_FLOOR = 28, 300
_LETTERS_AN_INCH = 9.2
_JUMP_PIXELS = 12  # nobody walks this far in a tick


def draw_floor(
    axes: Axes, game_map: GameMap, around: Array | None = None, *, vents: bool = True
) -> None:
    """The floor, its outline, the vents and the rooms' names.

    Args:
        axes: Where to draw.
        game_map: The map.
        around: Points, as rows of x and y, to zoom in on. By default the whole floor shows.
        vents: Whether to mark them.
    """
    ys, xs = np.nonzero(game_map.walk)
    points_of_floor = np.array([xs, ys]).T
    points = points_of_floor if around is None else around
    low, high = points.min(axis=0), points.max(axis=0)
    (left, top), (right, bottom) = low - _MARGIN, high + _MARGIN
    axes.imshow(game_map.walk, cmap=ListedColormap(["white", FLOOR]), interpolation="nearest")
    axes.contour(game_map.walk, [0.5], colors=MUTED, linewidths=0.7, zorder=3)
    if vents:
        mark(axes, [v.centre for v in game_map.vents], "s", INK, 28, facecolors="none", zorder=4)
    in_view = (abs(points_of_floor - (low + high) / 2) <= (high - low) / 2).all(axis=1)
    rooms = game_map.room_ids[ys, xs]
    layer = 9 if around is None else 6  # in a close-up, a name must not hide a player
    for number, room in enumerate(game_map.rooms):
        shown = points_of_floor[in_view & (rooms == number)]
        if len(shown) > min(_SMALLEST_NAMED_FLOOR, np.count_nonzero(rooms == number) / 2):
            x, y = (shown[:, 0].min() + shown[:, 0].max()) / 2, shown[:, 1].min() - 4
            axes.text(x, y, room.name, size=8, ha="center", path_effects=HALO, zorder=layer)
    axes.set(xlim=(left, right), ylim=(bottom, top), xticks=[], yticks=[])
    axes.spines[:].set(visible=around is not None, color=PALE)


def mark(
    axes: Axes, points: ArrayLike, marker: str, colour: str, size: float, **style: Any
) -> None:
    """Puts a marker on a point, or on each of several. With `facecolors` it is an outline."""
    xs, ys = np.reshape(points, (-1, 2)).T
    filled = {"facecolors": colour, "edgecolors": "white", "linewidths": 0.5}
    look = {"edgecolors": colour} if "facecolors" in style else filled
    axes.scatter(xs, ys, s=size, marker=marker, **(look | {"zorder": 7} | style))


def view_of(points: Array, least_width: float, aspect: float) -> Array:
    """Two corners of a view that holds the points, `aspect` times as wide as it is high."""
    low, high = points.min(axis=0), points.max(axis=0)
    width = max(least_width, high[0] - low[0], (high[1] - low[1] + 2 * _MARGIN) * aspect)
    reach = np.array([width, (width + 2 * _MARGIN) / aspect - 2 * _MARGIN]) / 2
    return np.array([(low + high) / 2 - reach, (low + high) / 2 + reach])


def steps_of(points: Array) -> tuple[Array, Array]:
    """A tick-by-tick track as segments, and which of them are jumps through a vent."""
    segments = np.stack([points[:-1], points[1:]], axis=1)
    return segments, np.hypot(*np.diff(points, axis=0).T) > _JUMP_PIXELS


def shade_meetings(axes: Axes, game: OneGame) -> None:
    """Greys the meetings on an axis of server ticks."""
    for meeting in game.tables.rows("SELECT tick, end_tick FROM meetings ORDER BY tick"):
        axes.axvspan(meeting["tick"], meeting["end_tick"] or game.end_tick, color=PALE, lw=0)


def key(label: str, marker: str = "", colour: str = INK, **style: Any) -> Line2D:
    """An entry for a legend: a marker, or else a line."""
    style = {"linestyle": "" if marker else "-", "markersize": 7} | style
    return Line2D([], [], label=label, marker=marker, color=colour, **style)


def vent_key() -> Line2D:
    """The legend's entry for the vents that `draw_floor` marks."""
    return key("vent", "s", markerfacecolor="none", markersize=5)


def frame(figure: Figure, title: str, keys: Sequence[Artist] = ()) -> None:
    """Puts a title above and a legend below, so that the picture stands without its caption."""
    letters = int(figure.get_figwidth() * _LETTERS_AN_INCH)
    lines = (textwrap.fill(printable(line), letters) for line in title.split("\n"))
    figure.suptitle("\n".join(lines), x=0.005, ha="left", size=12, weight="bold")
    figure.set_layout_engine("constrained", h_pad=0.08, w_pad=0.06)
    if keys:
        widest = max(len(str(entry.get_label())) for entry in keys) + 6
        rows = math.ceil(len(keys) / max(int(1.55 * letters / widest), 1))
        columns = math.ceil(len(keys) / rows)
        figure.legend(handles=keys, loc="outside lower center", ncols=columns, fontsize=9)


def finished(figure: Figure, name: str, caption: str) -> Picture:
    """The figure as a `Picture`."""
    return Picture(name, caption, png_of(figure))


def printable(text: object, longest: int = 400) -> str:
    """Someone else's text, cut to length and without control codes."""
    plain = "".join(c if c.isprintable() else "?" for c in str(text))
    return plain if len(plain) <= longest else f"{plain[: longest - 1]}…"


def who(subject: Subject, anyone: str) -> str:
    """The subject's policy and role for a title, such as `starter:v1 as crew`."""
    policy = subject.policy or anyone
    return f"{policy} as {subject.role}" if subject.role else policy


def some_of(shown: int, total: int, noun: str) -> str:
    """`3 kills`, or `3 of 9 kills` when not all fit."""
    return f"{shown} of {counted(total, noun)}" if shown < total else counted(total, noun)
