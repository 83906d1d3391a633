"""Paths coloured by time. A meeting moves everyone, so no path crosses one."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize

from filmroom.analysis.pictures import INK, MUTED, Picture, Subject, drawing
from filmroom.errors import InputError
from filmroom.games.crewrift.analysis.plots import canvas
from filmroom.games.crewrift.analysis.plots.canvas import BLUE, VERMILION, key
from filmroom.games.crewrift.analysis.plots.labels import Label, place_labels
from filmroom.games.crewrift.analysis.plots.selection import OneGame, open_game
from filmroom.games.crewrift.kernel.state import Array
from filmroom.warehouse.store import Warehouse

_LEAD_UP_TICKS, _MOST_ROUNDS = 240, 8
_COLOURS = "viridis_r"
_TRACKS = """
SELECT slot, coalesce(m.meeting, 0) + 1 AS round,
  list(p.tick ORDER BY p.tick) AS ticks, list([x, y] ORDER BY p.tick) AS points
FROM positions p ASOF LEFT JOIN meetings m ON p.tick >= m.tick
WHERE alive AND {} GROUP BY ALL ORDER BY round, slot
"""
_MARKS = {
    "kill": ("^", VERMILION, "it kills"),
    "killed": ("X", INK, "it is killed"),
    "task_completed": ("D", BLUE, "it finishes a task"),
    "meeting_called": ("*", INK, "it calls a meeting"),
}


def paths(warehouse: Warehouse, subject: Subject) -> Picture:
    """One seat's living path in each round. Given a tick, everyone's way to that moment."""
    with open_game(warehouse, subject) as game:
        return _rounds(game) if subject.tick is None else _lead_up(game, subject.tick)


def _rounds(game: OneGame) -> Picture:
    player = game.suited[0]
    rounds = game.tables.rows(_TRACKS.format("slot = $1"), [player.slot])
    if not rounds:
        raise InputError(f"Seat {player.slot} never played in that episode. Choose another.")
    events = game.tables.rows(
        """
        SELECT tick, kind, [x, y] AS place FROM events WHERE slot = $1 AND alive UNION ALL
        SELECT tick, 'killed', [target_x, target_y] FROM events
        WHERE target_slot = $1 AND kind = 'kill' ORDER BY ALL
        """,
        [player.slot],
    )
    shown = rounds[:_MOST_ROUNDS]
    columns = min(len(shown), 2)
    rows = math.ceil(len(shown) / columns)
    scale = Normalize(0, max(len(one["ticks"]) for one in shown))
    count = canvas.some_of(len(shown), len(rounds), "round")
    title = f"{player}: its path while alive, over {count}"
    with drawing(13, 1.3 + rows * (6.6 if columns == 1 else 3.6)) as figure:
        used = set()
        for place, one in enumerate(shown, 1):
            axes, ticks = figure.add_subplot(rows, columns, place), np.array(one["ticks"])
            canvas.draw_floor(axes, game.map)
            _draw_path(axes, np.array(one["points"]), ticks - ticks[0], scale, 2.4)
            canvas.mark(axes, one["points"][0], "o", INK, 40, facecolors="white")
            for event in events:
                if event["kind"] in _MARKS and ticks[0] <= event["tick"] <= ticks[-1] + 1:
                    used.add(event["kind"])
                    _mark(axes, event["kind"], event["place"])
            axes.set_title(f"Round {one['round']}: ticks {ticks[0]} to {ticks[-1]}", size=10)
        bar = ScalarMappable(scale, _COLOURS)
        figure.colorbar(bar, ax=figure.axes, shrink=0.6, pad=0.01, label="ticks into the round")
        keys = [key("start", "o", markerfacecolor="white"), *_common_keys()]
        keys += [key(_MARKS[kind][2], *_MARKS[kind][:2]) for kind in _MARKS if kind in used]
        canvas.frame(figure, f"{title}\n{game.episode_id}", keys)
        caption = f"{title}, in {game.episode_id}. Darker is later; meetings end a round."
        return canvas.finished(figure, game.file_name("paths", player.slot), caption)


def _lead_up(game: OneGame, tick: int) -> Picture:
    # A tick in a meeting stands for the last moment of play before it.
    end = game.tables.rows("SELECT max(tick) AS t FROM positions WHERE tick <= $1", [tick])[0]["t"]
    if end is None:
        raise InputError(f"Play has not begun at tick {tick}. Give a later one.")
    recent = game.tables.rows(_TRACKS.format(f"p.tick BETWEEN $1 - {_LEAD_UP_TICKS} AND $1"), [end])
    tracks = [track for track in recent if track["round"] == recent[-1]["round"]]
    start = min(track["ticks"][0] for track in tracks)
    kills = game.tables.rows(
        "FROM events WHERE kind = 'kill' AND tick BETWEEN $1 AND least($2, $3)",
        [start, end + 1, tick],
    )
    victims, scale = (
        {kill["target_slot"]: kill for kill in kills},
        Normalize(start, max(end, start + 1)),
    )
    title = f"Living players' paths from tick {start} to {end}"
    with drawing(11.5, 7) as figure:
        axes, labels = figure.subplots(), []
        everywhere = np.concatenate([track["points"] for track in tracks])
        canvas.draw_floor(axes, game.map, canvas.view_of(everywhere, 420, 1.75))
        for track in tracks:
            player, points = game.players[track["slot"]], np.array(track["points"])
            _draw_path(axes, points, np.array(track["ticks"]), scale, 4 if player.chosen else 2)
            colour, name = canvas.ROLE_COLOURS[player.role], player.label
            marker = "^" if player.role == "imposter" else "o"
            if kill := victims.get(player.slot):
                marker = "X"
                name += f", killed at {kill['tick']}"
            canvas.mark(axes, points[-1], marker, colour, 90)
            labels.append(Label(axes, tuple(points[-1]), name))
        bar = ScalarMappable(scale, _COLOURS)
        figure.colorbar(bar, ax=axes, shrink=0.6, pad=0.01, label="tick")
        ends = [key("crew", "o", BLUE), key("imposter", "^", VERMILION), key("victim", "X", BLUE)]
        canvas.frame(
            figure, f"{title}{game.star_note}\n{game.episode_id}", [*ends, *_common_keys()]
        )
        place_labels(figure, labels)
        caption = f"{title}, in {game.episode_id}. Darker is later; markers are where each ends."
        return canvas.finished(figure, game.file_name("paths-to", tick), caption)


def _draw_path(axes: Axes, points: Array, times: Array, scale: Normalize, width: float) -> None:
    steps, jumps = canvas.steps_of(points)
    walked = LineCollection(
        list(steps[~jumps]), cmap=_COLOURS, norm=scale, lw=width, capstyle="round", zorder=5
    )
    walked.set_array(times[1:][~jumps])
    axes.add_collection(walked)
    axes.add_collection(LineCollection(list(steps[jumps]), colors=MUTED, lw=1.2, ls=":", zorder=5))


def _mark(axes: Axes, kind: str, place: list[int]) -> None:
    marker, colour, _ = _MARKS[kind]
    size = {"D": 36, "*": 340}.get(marker, 75)  # a report is often on the very spot of a kill
    canvas.mark(axes, place, marker, colour, size, zorder=7 if marker == "*" else 8)


def _common_keys() -> list[Any]:
    return [canvas.vent_key(), key("trip through a vent", colour=MUTED, linestyle=":")]
