"""What a policy was doing along the tick axis, beside what really happened."""

from collections import Counter, defaultdict
from itertools import pairwise

from matplotlib.axes import Axes
from matplotlib.patches import Patch

from filmroom.analysis.pictures import INK, MUTED, Picture, Subject, drawing
from filmroom.games.crewrift.analysis.audit.modes import LAST_LOGGED, MODE_CHANGES, TRUE_EVENTS
from filmroom.games.crewrift.analysis.plots import canvas
from filmroom.games.crewrift.analysis.plots.canvas import (
    BLUE,
    GREEN,
    PALE,
    VERMILION,
    key,
    printable,
)
from filmroom.games.crewrift.analysis.plots.selection import Need, OneGame, PlottedPlayer, open_game
from filmroom.warehouse.store import Warehouse

_MOST_SEATS, _MOST_MODES = 3, 14
_LOGGED_MODES = Need(
    "a trace of its modes",
    f"(s.episode_id, s.slot) IN (SELECT (episode_id, slot) FROM ({MODE_CHANGES})"
    " WHERE mode NOTNULL)",
    is_trace=True,
)
# Each true event's words, marker and colour.
_MARKS = {
    "other_kill": ("another is killed", "v", MUTED),
    "kill": ("it kills", "^", VERMILION),
    "vent": ("it vents", "s", VERMILION),
    "task_completed": ("it finishes a task", "D", GREEN),
    "report": ("it reports", "*", INK),
    "button": ("it presses the button", "*", INK),
    "idle_penalty": ("idle penalty", "o", INK),
    "killed": ("it is killed", "X", INK),
    "ejection": ("it is ejected", "X", INK),
}


def modes(warehouse: Warehouse, subject: Subject) -> Picture:
    """For each traced seat of one game, a lane per true event and a lane per logged mode."""
    with open_game(warehouse, subject, _LOGGED_MODES) as game:
        seats = [
            (player, _true_events(game, player), _spells(game, player))
            for player in game.suited[:_MOST_SEATS]
        ]
        heights = [len(events) + len(spells) + 1 for _, events, spells in seats]
        title = f"Logged modes against true events in {game.episode_id}"
        with drawing(11.5, 1.3 + sum(0.4 + 0.27 * lanes for lanes in heights)) as figure:
            panels = figure.subplots(len(seats), squeeze=False, sharex=True, height_ratios=heights)
            for axes, (player, events, spells) in zip(panels[:, 0], seats, strict=True):
                _draw_lanes(axes, events, spells)
                _draw_backdrop(axes, game, player)
                if subject.tick is not None:
                    axes.axvline(subject.tick, color=INK, linestyle="--", linewidth=1)
            axes.set_xlabel("server tick (24 a second)")
            keys = [
                Patch(color=BLUE, label="mode, as logged"),
                Patch(color=PALE, label="true meeting"),
                Patch(fc="none", ec=MUTED, hatch="//", lw=0, label="after the trace ends"),
            ]
            asked = [] if subject.tick is None else [key(f"tick {subject.tick}", linestyle="--")]
            canvas.frame(figure, title, [*keys, *asked])
            caption = f"{title}. Markers come from the replay, and bars from the policy's trace."
            name = game.file_name("modes", game.suited[0].slot, subject.tick)
            return canvas.finished(figure, name, caption)


def _true_events(game: OneGame, player: PlottedPlayer) -> dict[str, list[int]]:
    rows = game.tables.rows(
        f"""
        SELECT if(slot = $1, event, 'other_kill') AS kind, list(tick ORDER BY tick) AS ticks
        FROM ({TRUE_EVENTS}) WHERE slot = $1 OR event = 'killed' AND tick NOT IN (
          SELECT tick FROM events WHERE kind = 'kill' AND slot = $1
        )
        GROUP BY ALL
        """,
        [player.slot],
    )
    found = {row["kind"]: row["ticks"] for row in rows}
    return {kind: found[kind] for kind in _MARKS if kind in found}


def _last_logged(game: OneGame, player: PlottedPlayer) -> int:
    rows = game.tables.rows(f"FROM ({LAST_LOGGED}) WHERE slot = $1", [player.slot])
    return int(rows[0]["last_tick"])


def _spells(game: OneGame, player: PlottedPlayer) -> dict[str, list[tuple[int, int]]]:
    """Each mode's starts and lengths. The rarest share a lane when there are too many."""
    query = f"FROM ({MODE_CHANGES}) WHERE slot = $1 ORDER BY tick"
    changes = [*game.tables.rows(query, [player.slot]), {"tick": _last_logged(game, player)}]
    spells = [(a["mode"], a["tick"], b["tick"] - a["tick"]) for a, b in pairwise(changes)]
    totals: Counter[str] = Counter()
    for mode, _, length in spells:
        totals[mode] += length
    common, lanes = dict(totals.most_common(_MOST_MODES)), defaultdict(list)
    for mode, start, length in spells:
        if mode is not None:
            lanes[mode if mode in common else "(others)"].append((start, length))
    return lanes


def _draw_lanes(
    axes: Axes, events: dict[str, list[int]], spells: dict[str, list[tuple[int, int]]]
) -> None:
    for lane, (kind, ticks) in enumerate(events.items()):
        _, marker, colour = _MARKS[kind]
        size = {"*": 90, "D": 24}.get(marker, 42)
        axes.scatter(ticks, [lane] * len(ticks), s=size, marker=marker, color=colour, zorder=4)
        if kind in ("kill", "killed", "ejection"):
            axes.vlines(ticks, lane, len(events) + len(spells), colors=colour, lw=0.8, zorder=4)
    for lane, bars in enumerate(spells.values(), len(events)):
        axes.broken_barh(bars, (lane - 0.35, 0.7), color=BLUE, linewidth=0.6, zorder=3)
    names = [f"TRUE: {_MARKS[kind][0]}" for kind in events] + [printable(m, 26) for m in spells]
    axes.set_yticks(range(len(names)), names, size=9)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.axhline(len(events) - 0.5, color=MUTED, linewidth=0.8)
    axes.grid(axis="y", color=PALE, linewidth=0.5)


def _draw_backdrop(axes: Axes, game: OneGame, player: PlottedPlayer) -> None:
    canvas.shade_meetings(axes, game)
    if (end := _last_logged(game, player)) < game.end_tick:
        axes.axvspan(end, game.end_tick, fc="none", ec=MUTED, hatch="//", linewidth=0)
    axes.set_xlim(0, game.end_tick * 1.01)
    axes.set_title(printable(player, 110), size=11)
