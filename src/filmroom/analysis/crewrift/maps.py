"""Pictures over the map."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, PowerNorm
from matplotlib.patheffects import withStroke

from filmroom.analysis.pictures import INK, MUTED, Picture, drawing, png_of
from filmroom.errors import FilmroomError
from filmroom.games.crewrift.kernel.state import HEIGHT, WIDTH
from filmroom.games.crewrift.maps.library import load_map
from filmroom.games.crewrift.maps.model import GameMap
from filmroom.warehouse.store import Tables, Warehouse

_CELL = 8
_MOST_EPISODES = 300
_MOST_MAPS = 2
_MARGIN = 28
_ROLES = {
    "crew": ("Blues", "target_slot", "where it was killed"),
    "imposter": ("Oranges", "slot", "where it killed"),
}
_ITS_SEATS = "s.role = $role AND ($policy IS NULL OR s.policy = $policy)"


def map_pictures(warehouse: Warehouse, policy: str | None) -> Iterator[Picture]:
    """For the maps most played on: where the policy spends its living time, and its kills."""
    with warehouse.open() as tables:
        maps = tables.rows(
            f"""
            SELECT map, list(episode_id ORDER BY episode_id)[:{_MOST_EPISODES}] AS ids FROM episodes
            WHERE valid AND replay_status = 'verified' AND episode_id IN (
                SELECT episode_id FROM seats WHERE $1 IS NULL OR policy = $1)
            GROUP BY map ORDER BY count(*) DESC, map LIMIT {_MOST_MAPS}
            """,
            [policy],
        )
    for played in maps:
        try:
            game_map = load_map(played["map"])
        except FilmroomError:
            continue  # the rest of a report does not need the map's files
        with warehouse.open(played["ids"]) as tables, drawing(9, 9.6) as figure:
            for axes, role in zip(figure.subplots(2), _ROLES, strict=True):
                draw_floor(axes, game_map)
                _draw_time_and_kills(axes, tables, policy, role)
            caption = (
                f"Where {policy or 'everyone'} spends living play time on {game_map.name}, over "
                f"{len(played['ids'])} episodes. Darker is longer; meetings are left out."
            )
            yield Picture(f"map-{game_map.name}", caption, png_of(figure))


def draw_floor(axes: Axes, game_map: GameMap) -> None:
    """The walkable floor, its outline, the vents and the rooms' names."""
    axes.imshow(game_map.walk, cmap=ListedColormap(["white", "#eef0f4"]), interpolation="nearest")
    axes.contour(game_map.walk, [0.5], colors=MUTED, linewidths=0.7, zorder=3)
    vents = np.array([vent.centre for vent in game_map.vents]).reshape(-1, 2)
    axes.scatter(
        *vents.T, s=28, marker="s", facecolors="none", edgecolors=INK, zorder=4, label="vent"
    )
    halo = [withStroke(linewidth=3, foreground="white")]
    for room in game_map.rooms:
        floor = np.flatnonzero(game_map.walk[room.pixels].any(axis=1))
        top = room.y + (floor[0] if floor.size else 0)
        axes.text(
            room.centre[0], top - 4, room.name, size=8, ha="center", path_effects=halo, zorder=6
        )
    ys, xs = np.nonzero(game_map.walk)
    axes.set(
        xlim=(xs.min() - _MARGIN, xs.max() + _MARGIN), ylim=(ys.max() + _MARGIN, ys.min() - _MARGIN)
    )
    axes.set_axis_off()


def _draw_time_and_kills(axes: Axes, tables: Tables, policy: str | None, role: str) -> None:
    colours, party, meaning = _ROLES[role]
    chosen = {"role": role, "policy": policy}
    cells = tables.query(
        f"""
        SELECT y // {_CELL}, x // {_CELL}, count(*) FROM positions JOIN seats s USING (episode_id, slot)
        WHERE alive AND {_ITS_SEATS} GROUP BY ALL
        """,
        chosen,
    )
    grid = np.full((HEIGHT // _CELL + 1, WIDTH // _CELL + 1), np.nan)
    if len(cells):
        rows, columns, ticks = (column.to_numpy() for column in cells.columns)
        grid[rows, columns] = ticks
        scale = PowerNorm(0.6, vmin=0, vmax=np.percentile(ticks, 99))
        extent = (0, grid.shape[1] * _CELL, grid.shape[0] * _CELL, 0)
        axes.imshow(
            grid, cmap=colours, norm=scale, extent=extent, interpolation="nearest", zorder=2
        )
    kills = tables.query(
        f"""
        SELECT target_x, target_y FROM events e
        JOIN seats s ON s.episode_id = e.episode_id AND s.slot = e.{party}
        WHERE kind = 'kill' AND {_ITS_SEATS}
        """,
        chosen,
    )
    spots = (column.to_numpy() for column in kills.columns)
    axes.scatter(
        *spots,
        s=14,
        marker="x",
        color=INK,
        linewidths=0.8,
        alpha=0.6,
        zorder=5,
        label=f"{meaning} ({len(kills)})",
    )
    axes.set_title(f"{policy or 'Everyone'} as {role}")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, fontsize=9, borderaxespad=0)
