"""Who voted for whom, coloured by what the target really was."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import PercentFormatter

from filmroom._util.units import counted
from filmroom.analysis.pictures import INK, MUTED, Picture, Subject, drawing
from filmroom.errors import InputError
from filmroom.games.crewrift.analysis.plots import canvas
from filmroom.games.crewrift.analysis.plots.canvas import BLUE, PALE, VERMILION, printable
from filmroom.games.crewrift.analysis.plots.selection import (
    OneGame,
    episodes_by_map,
    nothing_to_draw,
    open_game,
)
from filmroom.warehouse.store import Warehouse

_MOST_POLICIES, _MOST_MEETINGS, _NARROWEST_LABELLED = 10, 12, 0.06
# Each outcome's words, fill and text colour.
_OUTCOMES = {
    "imposter": ("for an imposter", VERMILION, "white"),
    "crew": ("for a crewmate", BLUE, "white"),
    "skip": ("skipped", PALE, INK),
    "none": ("no vote", "white", INK),
}
_BALLOTS = """
SELECT b.meeting, b.slot, b.target_slot, voter.policy, voter.role,
  CASE b.choice WHEN 'player' THEN target.role WHEN 'skip' THEN 'skip' ELSE 'none' END AS outcome
FROM ballots b
JOIN seats voter USING (episode_id, slot)
LEFT JOIN seats target ON target.episode_id = b.episode_id AND target.slot = b.target_slot
"""


def votes(warehouse: Warehouse, subject: Subject) -> Picture:
    """Where each policy's ballots go, in the subject's games. Given an episode, every ballot."""
    if subject.episode_id is None:
        return _by_policy(warehouse, subject)
    with open_game(warehouse, subject) as game:
        return _by_meeting(game)


def _keys() -> list[Patch]:
    return [Patch(fc=fill, ec=MUTED, lw=0.5, label=words) for words, fill, _ in _OUTCOMES.values()]


def _by_policy(warehouse: Warehouse, subject: Subject) -> Picture:
    played = episodes_by_map(warehouse, replace(subject, role=None))
    ids = [episode for on_a_map in played.values() for episode in on_a_map]
    counts: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    with warehouse.open(ids) as tables:
        query = f"SELECT role, policy, outcome, count(*) AS n FROM ({_BALLOTS}) GROUP BY ALL"
        for row in tables.rows(f"{query} ORDER BY ALL"):
            if row["role"] and subject.role in (None, row["role"]):
                counts[row["role"]][row["policy"] or "unknown"][row["outcome"]] = row["n"]
    if not counts:
        raise nothing_to_draw(subject, "a ballot")
    bars = [min(len(policies), _MOST_POLICIES) for policies in counts.values()]
    whose = f"{subject.policy} and the policies that it met" if subject.policy else "each policy"
    title = f"Ballots of {whose}, over {counted(len(ids), 'episode')}"
    with drawing(9.6, 1 + sum(0.7 + 0.36 * number for number in bars)) as figure:
        panels = figure.subplots(len(bars), squeeze=False, height_ratios=bars)[:, 0]
        for axes, (role, policies) in zip(panels, counts.items(), strict=True):
            ranked = sorted(policies.items(), key=lambda p: (p[0] != subject.policy, -p[1].total()))
            names = []
            for place, (policy, tally) in enumerate(ranked[:_MOST_POLICIES]):
                names.append(f"{printable(policy, 28)} ({tally.total():,})")
                left = 0.0
                for outcome, (_, fill, ink) in _OUTCOMES.items():
                    share = tally[outcome] / tally.total()
                    bar = axes.barh(place, share, left=left, color=fill, ec=MUTED, lw=0.5)
                    if share >= _NARROWEST_LABELLED:
                        axes.bar_label(
                            bar, [f"{share:.0%}"], label_type="center", color=ink, size=9
                        )
                    left += share
            axes.set_yticks(range(len(names)), names, size=9)
            axes.set(xlim=(0, 1), ylim=(len(names) - 0.5, -0.5))
            axes.set_title(f"As {role} (ballots in brackets)", size=11)
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        canvas.frame(figure, title, _keys())
        return canvas.finished(figure, "votes", f"{title}. Only the living have a ballot.")


def _by_meeting(game: OneGame) -> Picture:
    held = game.tables.rows("FROM meetings WHERE tally_tick IS NOT NULL ORDER BY meeting")
    if not held:
        raise InputError(f"No meeting reaches a tally in {game.episode_id}. Choose another.")
    meetings = held[:_MOST_MEETINGS]
    columns = {meeting["meeting"]: place for place, meeting in enumerate(meetings)}
    players = [player for player in game.players.values() if player.role]
    rows = {player.slot: place for place, player in enumerate(players)}
    title = f"Who voted for whom in {canvas.some_of(len(meetings), len(held), 'meeting')}"
    with drawing(max(7.5, 3.4 + 1.6 * len(meetings)), 2.4 + 0.42 * len(players)) as figure:
        axes = figure.subplots()
        for ballot in game.tables.rows(f"{_BALLOTS} ORDER BY ALL"):
            if ballot["meeting"] in columns and ballot["slot"] in rows:
                x, y = columns[ballot["meeting"]], rows[ballot["slot"]]
                words, fill, ink = _OUTCOMES.get(ballot["outcome"], _OUTCOMES["none"])
                if ballot["outcome"] in ("crew", "imposter"):
                    words = game.players[ballot["target_slot"]].color
                if ballot["outcome"] == "imposter":
                    words += " (imposter)"
                axes.add_patch(
                    Rectangle((x - 0.47, y - 0.44), 0.94, 0.88, fc=fill, ec=MUTED, lw=0.5)
                )
                axes.text(x, y, words, color=ink, ha="center", va="center", size=9)
        names = [f"{printable(p.policy or '', 24)}  {p.color}, {p.role}" for p in players]
        axes.set_yticks(range(len(players)), names, size=9)
        for label, player in zip(axes.get_yticklabels(), players, strict=True):
            label.set(
                color=canvas.ROLE_COLOURS[player.role], weight="bold" if player.chosen else "normal"
            )
        axes.set_xticks(range(len(meetings)), [_heading(game, m) for m in meetings], size=9)
        axes.set(xlim=(-0.5, len(meetings) - 0.5), ylim=(len(players) - 0.5, -0.5))
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
        axes.spines[:].set_visible(False)
        canvas.frame(figure, f"{title}; the dead have no box\n{game.episode_id}", _keys())
        caption = f"{title} of {game.episode_id}. A row is a voter; a box names its target."
        return canvas.finished(figure, game.file_name("votes"), caption)


def _heading(game: OneGame, meeting: dict[str, Any]) -> str:
    caller, ejected = (game.players.get(meeting[key]) for key in ("caller_slot", "ejected_slot"))
    outcome = f"{ejected.color} ejected" if ejected else "nobody ejected"
    return f"Tick {meeting['tick']}\n{meeting['kind']} by {caller and caller.color}\n{outcome}"
