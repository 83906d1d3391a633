"""Printing a survey."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from filmroom._util.display import table
from filmroom._util.units import counted
from filmroom.cli.text import say
from filmroom.report import wording

if TYPE_CHECKING:
    from filmroom.analysis.survey import Survey, WinRate

_MOST_GROUPS = 6
_WINS = ("Seats", "Wins", "Win rate", "95% interval", "Points")


def print_survey(found: "Survey", by_seat: bool) -> None:
    counts = found.episodes
    line = f"{counted(counts.total, 'episode')}, {counts.valid:,} valid."
    if counts.drawn:
        line += f" Nobody won {counts.drawn:,} of those, and they count as losses."
    if counts.invalid:
        causes = (f"{n} {cause.replace('_', ' ')}" for cause, n in counts.invalid.items())
        line += f" Left out: {', '.join(causes)}."
    say(line)
    if not counts.total:
        say("Import some with `filmroom import`, or play some with `filmroom eval run`.")
        return
    played = {row.group for row in found.reliability}
    groups = [group for group in found.groups if group.name in played]
    if len(groups) > 1:
        say(f"They fall into {len(groups)} groups by source, build and config. --pool joins them.")
    for group in groups[:_MOST_GROUPS]:
        if len(found.groups) > 1:
            size = f"{counted(group.episodes, 'episode')}, {group.valid:,} valid"
            say("", f"In the group {group.name}: {size}.")
        _print_group(found, group.name, by_seat)
    if rest := groups[_MOST_GROUPS:]:
        episodes = counted(sum(group.episodes for group in rest), "episode")
        say("", f"{counted(len(rest), 'smaller group')}, with {episodes}, are in --json.")
    if warnings := [*found.suspects, *found.warnings]:
        say("", *(f"Warning: {warning}" for warning in warnings))


def _print_group(found: "Survey", group: str, by_seat: bool) -> None:
    ratings = {(r.policy, r.role): r for r in found.ratings if r.group == group}
    results = (
        (
            r.policy or "(field)",
            r.role,
            *_wins(r),
            wording.rating(ratings.get((r.policy or "", r.role or ""))),
        )
        for r in (*found.rows, *found.field)
        if r.group == group
    )
    _print_table(("Policy", "Role", *_WINS, "Team-adjusted rating"), results)
    if by_seat:
        seats = ((r.policy, r.role, r.slot, *_wins(r)) for r in found.by_seat if r.group == group)
        _print_table(("Policy", "Role", "Seat", *_WINS), seats)
    failing = (
        (
            r.policy,
            r.scheduled,
            r.failures,
            *map(wording.percent, (r.failure_rate, r.win_rate_with_failures)),
        )
        for r in found.reliability
        if r.failures and r.group == group
    )
    header = ("Policy", "Seats scheduled", "Own failures", "Failure rate", "Win rate with failures")
    _print_table(header, failing)
    readings = (
        (
            m.metric,
            m.policy,
            m.role,
            *(wording.level(v, m.unit) for v in (m.value, m.low, m.high)),
            m.coverage,
            m.coverage.warning or ("constant" if m.constant else ""),
        )
        for m in found.metrics
        if m.group == group
    )
    _print_table(("Metric", "Policy", "Role", "Value", "Low", "High", "Coverage", "Note"), readings)


def _print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    if listed := list(rows):
        say("", *table(header, listed))


def _wins(result: "WinRate") -> tuple[object, ...]:
    interval = f"{wording.percent(result.low)} to {wording.percent(result.high)}"
    rate, points = wording.percent(result.win_rate), wording.level(result.points, "")
    return result.seats, result.wins, rate, interval, points
