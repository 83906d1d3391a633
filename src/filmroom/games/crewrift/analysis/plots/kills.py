"""Kills, with their victims, witnesses and sight lines."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from filmroom._util.units import counted
from filmroom.analysis.pictures import INK, MUTED, Picture, Subject, drawing
from filmroom.errors import InputError
from filmroom.games.crewrift.analysis.plots import canvas
from filmroom.games.crewrift.analysis.plots.canvas import BLUE, GREEN, VERMILION, key
from filmroom.games.crewrift.analysis.plots.labels import Label, place_labels
from filmroom.games.crewrift.analysis.plots.selection import (
    ITS_SEATS,
    OneGame,
    nothing_to_draw,
    open_game,
    sample_on_one_map,
    seat_filter,
)
from filmroom.games.crewrift.maps.library import load_map
from filmroom.warehouse.store import Tables, Warehouse

_MOST_ON_A_MAP, _MOST_PANELS, _TRAIL_TICKS, _VIEW_PIXELS = 60, 12, 72, 150
# A kill that ends the game is never drawn, so its onlookers are those of the tick before.
_KILLS = """
WITH k AS (
  SELECT e.*, least(e.tick, r.tick_end - 1) AS drawn_at
  FROM events e ASOF JOIN rounds r ON r.episode_id = e.episode_id AND r.tick_start <= e.tick
  WHERE e.kind = 'kill'
), w AS (
  SELECT k.episode_id, k.tick, k.slot,
    list({slot: p.slot, place: [p.x, p.y]} ORDER BY p.slot) AS witnesses
  FROM k
  JOIN sightings v ON v.episode_id = k.episode_id AND v.target_slot = k.slot
    AND v.target_kind = 'player' AND v.tick_start <= drawn_at AND drawn_at < v.tick_end
  JOIN positions p ON p.episode_id = k.episode_id AND p.slot = v.observer_slot AND p.tick = drawn_at
  JOIN seats s ON s.episode_id = k.episode_id AND s.slot = p.slot
  WHERE p.alive AND s.role = 'crew' AND p.slot != k.target_slot
  GROUP BY ALL
)
SELECT episode_id, tick, slot, target_slot, room,
  [x, y] AS killer, [target_x, target_y] AS victim, coalesce(witnesses, []) AS witnesses
FROM k LEFT JOIN w USING (episode_id, tick, slot)
"""
_WITNESS = "A witness is a living crewmate with a line of sight to the killer on that tick."
KillRow = dict[str, Any]


def kills(warehouse: Warehouse, subject: Subject) -> Picture:
    """A policy's kills on the map. Given an episode, a close-up of each kill, or of the tick's."""
    if subject.episode_id is None:
        return _overview(warehouse, replace(subject, role=subject.role or "imposter"))
    with open_game(warehouse, subject) as game:
        return _close_ups(game, subject.tick)


def _overview(warehouse: Warehouse, subject: Subject) -> Picture:
    map_name, ids = sample_on_one_map(warehouse, subject)
    game_map = load_map(map_name)
    party, noun = ("target_slot", "death") if subject.role == "crew" else ("slot", "kill")
    with warehouse.open(ids) as tables:
        found = tables.rows(
            f"""
            SELECT k.* FROM ({_KILLS}) k
            JOIN seats s ON s.episode_id = k.episode_id AND s.slot = k.{party}
            WHERE {ITS_SEATS} ORDER BY k.episode_id, k.tick, k.slot
            """,
            seat_filter(subject),
        )
    if not found:
        raise nothing_to_draw(subject, f"a {noun}")
    seen, shown = sum(bool(kill["witnesses"]) for kill in found), found[:_MOST_ON_A_MAP]
    title = (
        f"{subject.policy or 'Everyone'} on {game_map.name}: {seen:,} of "
        f"{counted(len(found), noun)} had a witness, over {counted(len(ids), 'episode')}"
    )
    if len(shown) < len(found):
        title += f". {len(shown)} are drawn"
    with drawing(11, 6.6) as figure:
        axes = figure.subplots()
        canvas.draw_floor(axes, game_map)
        for kill in shown:
            _draw_kill(axes, kill, size=26)
        canvas.frame(figure, title, _keys())
        return canvas.finished(figure, f"{noun}s-{game_map.name}", f"{title}. {_WITNESS}")


def _close_ups(game: OneGame, tick: int | None) -> Picture:
    found = game.tables.rows(f"{_KILLS} ORDER BY tick, slot")
    if not found:
        raise InputError(f"Nobody is killed in episode {game.episode_id}. Choose another.")
    shown = found[:_MOST_PANELS]
    if tick is not None:
        shown = [min(found, key=lambda kill: abs(kill["tick"] - tick))]
    columns = 2 if len(shown) == 4 else min(len(shown), 3)
    rows, side = math.ceil(len(shown) / columns), {1: 7.0, 2: 4.4, 3: 3.8}[columns]
    title = f"{canvas.some_of(len(shown), len(found), 'kill')} in {game.episode_id}"
    with drawing(side * columns, 1.3 + (side + 0.2) * rows) as figure:
        labels: list[Label] = []
        for place, kill in enumerate(shown, 1):
            axes = figure.add_subplot(rows, columns, place)
            labels += _draw_close_up(axes, game, kill)
        others = key("other living player", "o", MUTED, markerfacecolor="white")
        trail = key(f"last {_TRAIL_TICKS} ticks' path", colour=MUTED, linewidth=1)
        canvas.frame(figure, title + game.star_note, [*_keys(), others, trail])
        place_labels(figure, labels)
        caption = f"{title}, with the paths that led there. {_WITNESS}"
        return canvas.finished(figure, game.file_name("kills", tick), caption)


def _draw_close_up(axes: Axes, game: OneGame, kill: KillRow) -> Iterator[Label]:
    """Draws one kill, and yields the labels that it needs."""
    view = canvas.view_of(np.array([kill["killer"]]), _VIEW_PIXELS, 1)
    canvas.draw_floor(axes, game.map, view)
    _draw_kill(axes, kill, size=70)
    witnesses = {witness["slot"]: witness["place"] for witness in kill["witnesses"]}
    marked = {kill["slot"]: kill["killer"], kill["target_slot"]: kill["victim"]} | witnesses
    for slot, trail in _trails(game.tables, kill["tick"]).items():
        player, place = game.players[slot], marked.get(slot, trail[-1])
        if (
            slot not in marked
            and (abs(place - np.array(kill["killer"])) > _VIEW_PIXELS * 0.6).any()
        ):
            continue
        colour = canvas.ROLE_COLOURS[player.role]
        steps, jumps = canvas.steps_of(trail)
        axes.add_collection(LineCollection(list(steps[~jumps]), colors=colour, lw=1, alpha=0.55))
        if slot not in marked:
            canvas.mark(axes, place, "o", colour, 45, facecolors="white")
        yield Label(axes, tuple(place), player.label)
    killer, victim = (game.players[kill[party]].color for party in ("slot", "target_slot"))
    seen = f"seen by {len(witnesses)}" if witnesses else "unseen"
    axes.set_title(
        f"Tick {kill['tick']}: {killer} kills {victim}\n{kill['room'] or 'Corridor'}, {seen}",
        size=10,
    )


def _trails(tables: Tables, tick: int) -> dict[int, Any]:
    """The recent positions of those who were alive just before a tick, since the last meeting."""
    rows = tables.rows(
        f"""
        SELECT slot, list([x, y] ORDER BY tick) AS trail FROM positions
        WHERE alive AND tick BETWEEN $1 - {_TRAIL_TICKS} AND $1
          AND tick >= (SELECT coalesce(max(tick), 0) FROM meetings WHERE tick < $1)
        GROUP BY slot HAVING max(tick) >= $1 - 1 ORDER BY slot
        """,
        [tick],
    )
    return {row["slot"]: np.array(row["trail"]) for row in rows}


def _draw_kill(axes: Axes, kill: KillRow, size: float) -> None:
    killer, seen = kill["killer"], bool(kill["witnesses"])
    for witness in kill["witnesses"]:
        line = np.array([witness["place"], killer]).T
        axes.plot(*line, color=GREEN, linestyle="--", linewidth=1.2, zorder=6)
        canvas.mark(axes, witness["place"], "o", GREEN, 1.2 * size, zorder=8)
    axes.plot(*np.array([killer, kill["victim"]]).T, color=INK, linewidth=0.6, zorder=6)
    canvas.mark(axes, kill["victim"], "X", BLUE, 1.3 * size)
    fill = VERMILION if seen else "white"
    canvas.mark(axes, killer, "^", VERMILION, size, facecolors=fill, zorder=7 + seen)


def _keys() -> list[Any]:
    return [
        key("killer, seen", "^", VERMILION),
        key("killer, unseen", "^", VERMILION, markerfacecolor="white"),
        key("victim", "X", BLUE),
        key("witness, sight line", "o", GREEN, linestyle="--"),
        canvas.vent_key(),
    ]
