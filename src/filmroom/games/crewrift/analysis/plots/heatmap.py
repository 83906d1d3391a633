"""Where a policy spends its time."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from filmroom._util.units import counted
from filmroom.analysis.pictures import INK, Cell, Picture, Subject, drawing
from filmroom.errors import InputError
from filmroom.games.crewrift.analysis.plots.canvas import (
    draw_floor,
    finished,
    frame,
    key,
    mark,
    vent_key,
)
from filmroom.games.crewrift.analysis.plots.selection import (
    ITS_SEATS,
    sample_on_one_map,
    seat_filter,
)
from filmroom.games.crewrift.kernel.state import HEIGHT, WIDTH
from filmroom.games.crewrift.maps.library import load_map
from filmroom.games.crewrift.maps.model import GameMap
from filmroom.warehouse.store import Tables, Warehouse

_CELL, _CROWDED = 8, 120
_SQUARE = 4 * _CELL  # a cell is too small to click
_ROLES = {
    "crew": ("Blues", "target_slot", "death"),
    "imposter": ("Oranges", "slot", "kill"),
}


def heatmap(warehouse: Warehouse, subject: Subject) -> Picture:
    """A panel for each role that the subject played: its living time, and its kills or deaths."""
    map_name, ids = sample_on_one_map(warehouse, subject)
    game_map = load_map(map_name)
    title = (
        f"Where {subject.policy or 'everyone'} spends living play time on {game_map.name}, over "
        f"{counted(len(ids), 'episode')}"
    )
    with warehouse.open(ids) as tables:
        played = tables.rows(f"SELECT role FROM seats s WHERE {ITS_SEATS}", seat_filter(subject))
        roles = [role for role in _ROLES if {"role": role} in played]
        with drawing(9.6, 0.8 + 4.6 * len(roles)) as figure:
            panels = {role: figure.add_subplot(len(roles), 1, n) for n, role in enumerate(roles, 1)}
            for role, axes in panels.items():
                draw_floor(axes, game_map)
                _draw_time(figure, axes, tables, replace(subject, role=role))
                _draw_kills(axes, tables, replace(subject, role=role))
            frame(figure, title, [key("where the victim stood", "X"), vent_key()])
            caption = f"{title}. Darker is longer; meetings are left out."
            picture = finished(figure, f"map-{game_map.name}", caption)  # which lays it out
            squares = [
                square
                for role, axes in panels.items()
                for square in _squares(axes, tables, game_map, replace(subject, role=role))
            ]
    squares.sort(key=lambda square: -square[0])
    return replace(picture, cells=tuple(cell for _, cell in squares))


def visits(
    warehouse: Warehouse, policy: str | None, role: str | None, name: str
) -> list[tuple[str, int, int, int]]:
    """See `HeatMaps.cell_visits`. It reads the episodes that `heatmap` does."""
    if not (named := re.fullmatch(r"(.+):([0-9]{1,4}):([0-9]{1,4})", name)):
        raise InputError(f"There is no cell {name!r}. A cell is named MAP:COLUMN:ROW.")
    with warehouse.open(sample_on_one_map(warehouse, Subject(policy, map=named[1]))[1]) as tables:
        stays = tables.tuples(
            f"""
            SELECT episode_id, slot, min(tick), count(*) FROM (
                SELECT episode_id, slot, tick,
                    tick - row_number() OVER (PARTITION BY episode_id, slot ORDER BY tick) AS stay
                FROM positions JOIN seats s USING (episode_id, slot)
                WHERE alive AND {ITS_SEATS} AND x // {_SQUARE} = $x AND y // {_SQUARE} = $y
            ) GROUP BY episode_id, slot, stay ORDER BY 4 DESC, 1, 2, 3
            """,
            seat_filter(Subject(policy, role=role)) | {"x": int(named[2]), "y": int(named[3])},
        )
        return list(stays)


def _squares(
    axes: Axes, tables: Tables, game_map: GameMap, subject: Subject
) -> Iterator[tuple[float, Cell]]:
    """Yields the share of its time in each square that it entered, and where that is drawn."""
    to_picture = axes.transData + axes.figure.transFigure.inverted()
    for column, row, room, share in tables.tuples(
        f"""
        SELECT x // {_SQUARE}, y // {_SQUARE}, min(room), count(*) / sum(count(*)) OVER ()
        FROM positions JOIN seats s USING (episode_id, slot)
        WHERE alive AND {ITS_SEATS} GROUP BY 1, 2 ORDER BY 1, 2
        """,
        seat_filter(subject),
    ):
        corners = _SQUARE * np.array([[column, row], [column + 1, row + 1]])
        (left, top), (right, bottom) = to_picture.transform(corners).tolist()
        about = f"{room or 'A corridor'}: {share:.1%} of its time as {subject.role}"
        box = left, 1 - top, right - left, top - bottom
        yield share, Cell(f"{game_map.name}:{column}:{row}", subject.role, about, box)


def _draw_time(figure: Figure, axes: Axes, tables: Tables, subject: Subject) -> None:
    cells = tables.query(
        f"""
        SELECT y // {_CELL}, x // {_CELL}, count(*)
        FROM positions JOIN seats s USING (episode_id, slot)
        WHERE alive AND {ITS_SEATS} GROUP BY ALL
        """,
        seat_filter(subject),
    )
    if not len(cells):
        return
    rows, columns, ticks = (column.to_numpy() for column in cells.columns)
    grid = np.full((HEIGHT // _CELL + 1, WIDTH // _CELL + 1), np.nan)
    grid[rows, columns] = shares = ticks / ticks.sum()
    limits = axes.axis()
    image = axes.imshow(
        grid,
        cmap=_ROLES[str(subject.role)][0],
        norm=PowerNorm(0.5, vmin=0, vmax=np.percentile(shares, 99)),
        extent=(0, grid.shape[1] * _CELL, grid.shape[0] * _CELL, 0),
        interpolation="nearest",
        zorder=2,
    )
    axes.axis(limits)
    bar = figure.colorbar(
        image,
        shrink=0.6,
        pad=0.01,
        extend="max",
        ticks=MaxNLocator(4),
        format=PercentFormatter(1, 2),
    )
    bar.set_label(f"share of its time, per {_CELL} px cell", size=9)
    bar.ax.tick_params(labelsize=8)


def _draw_kills(axes: Axes, tables: Tables, subject: Subject) -> None:
    _, party, noun = _ROLES[str(subject.role)]
    kills = tables.query(
        f"""
        SELECT target_x, target_y FROM events e
        JOIN seats s ON s.episode_id = e.episode_id AND s.slot = e.{party}
        WHERE kind = 'kill' AND {ITS_SEATS} ORDER BY ALL
        """,
        seat_filter(subject),
    )
    xs, ys = (column.to_numpy() for column in kills.columns)
    mark(axes, np.array([xs, ys]).T, "X", INK, 44 if len(kills) < _CROWDED else 18)
    axes.set_title(f"As {subject.role}: {counted(len(kills), noun)}", size=11)
