"""Naming the players on a map, so that no name hides another or seems to be a neighbour's."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from filmroom.analysis.pictures import INK
from filmroom.games.crewrift.analysis.plots.canvas import HALO
from filmroom.games.crewrift.kernel.state import Array

# In pixels of the picture.
_LETTER_WIDTH, _LINE_HEIGHT, _MARKER_WIDTH, _CROWD_RADIUS = 8.2, 19, 16, 70
_EDGE_MARGIN = 8
_GAPS = (14, 30, 50, 75, 105)
_TURNS = np.radians([0, 25, -25, 50, -50, 80, -80, 110, -110, 145, -145, 180])


class Label(NamedTuple):
    """Some text for a point of a map."""

    axes: Axes
    point: tuple[float, float]
    text: str


def place_labels(figure: Figure, labels: Sequence[Label]) -> None:
    """Puts each label in the nearest free spot. Call it last, as it fixes the figure's layout."""
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    spots = np.array([label.axes.transData.transform(label.point) for label in labels])
    taken = [_box(spot, _MARKER_WIDTH, _MARKER_WIDTH) for spot in spots]
    for name in [text for axes in figure.axes for text in axes.texts]:
        if name.get_window_extent().count_overlaps(taken[: len(spots)]):
            name.remove()  # a room's name gives way to a player
        else:
            taken.append(name.get_window_extent())
    for (axes, point, text), spot in zip(labels, spots, strict=True):
        crowd = spots[np.hypot(*(spots - spot).T) < _CROWD_RADIUS].mean(axis=0)
        box = min(
            _boxes_around(spot, crowd, _LETTER_WIDTH * len(text) + 6),
            key=lambda box: box.count_overlaps(taken) + _corners_outside(box, axes),
        )
        taken.append(box)
        axes.annotate(
            text,
            point,
            tuple(box.get_points().mean(axis=0) - spot),
            textcoords="offset pixels",
            ha="center",
            va="center",
            size=9,
            path_effects=HALO,
            zorder=9,
            arrowprops={"arrowstyle": "-", "color": INK, "lw": 0.7, "shrinkA": 0, "shrinkB": 3},
        )


def _boxes_around(spot: Array, crowd: Array, width: float) -> Iterator[Bbox]:
    """Places for a label: the nearest first, and of those, the ones facing away from the crowd."""
    outward = math.atan2(spot[1] - crowd[1], spot[0] - crowd[0])
    for gap in _GAPS:
        reach = gap + np.array([width, _LINE_HEIGHT]) / 2
        for angle in outward + _TURNS:
            yield _box(spot + reach * (math.cos(angle), math.sin(angle)), width, _LINE_HEIGHT)


def _corners_outside(box: Bbox, axes: Axes) -> int:
    return 4 - axes.bbox.count_contains(box.padded(_EDGE_MARGIN).corners())


def _box(centre: Array, width: float, height: float) -> Bbox:
    return Bbox.from_bounds(centre[0] - width / 2, centre[1] - height / 2, width, height)
