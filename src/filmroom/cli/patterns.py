"""`filmroom patterns`."""

from dataclasses import asdict
from itertools import groupby, islice
from typing import TYPE_CHECKING, Annotated

import typer

from filmroom._util.units import counted
from filmroom.cli.common import JsonFlag, LabOption, open_lab, print_json
from filmroom.cli.scope import Batch, Pool, Since, SourceOption, Where, scope_of
from filmroom.cli.text import say
from filmroom.report import wording

if TYPE_CHECKING:
    from filmroom.analysis.patterns import Gap, Pattern, Patterns
    from filmroom.analysis.readings import Side

app = typer.Typer()
_MOST_NAMED = 12


@app.command(epilog="Example: filmroom patterns starter:v2 --against starter:v1")
def patterns(
    context: typer.Context,
    policy: Annotated[str | None, typer.Argument(help="Default: the champion.")] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(
            help="`leaders`, `wins` or a policy. Repeatable. "
            "Default: leaders, wins and the previous version."
        ),
    ] = None,
    role: Annotated[str | None, typer.Option(help="Only seats in this role.")] = None,
    top: Annotated[int, typer.Option(min=1, help="How many to print. JSON has them all.")] = 10,
    batch: Batch = None,
    source: SourceOption = None,
    since: Since = None,
    where: Where = None,
    pool: Pool = False,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Rank how a policy differs from the leaders, from another version, and when it loses."""
    found = open_lab(context, lab).patterns(
        policy, against=against or (), role=role, **scope_of(context)
    )
    if as_json:
        print_json(asdict(found))
    else:
        _print_patterns(found, top)


def _print_patterns(found: "Patterns", top: int) -> None:
    say(
        f"{found.policy}: {counted(len(found.patterns), 'pattern')} from "
        f"{counted(found.tried, 'test')} over {counted(found.episodes, 'episode')}, at a false "
        f"discovery rate of {found.false_discovery_rate:.0%}."
    )
    shown = 0
    for group, patterns in groupby(found.patterns, lambda pattern: pattern.group):
        if len(found.groups) > 1:
            say("", f"In the group {group}:")
        for pattern in islice(patterns, top):
            say("", *_pattern_lines(pattern))
            shown += 1
    notes = [
        f"Not tested as {role}, because every seat has the same value: {', '.join(names)}."
        for role, names in found.constant.items()
    ]
    if len(found.unmeasured) > _MOST_NAMED:
        notes.append(f"These games have no data for {len(found.unmeasured)} metrics.")
    elif found.unmeasured:
        notes.append(f"These games have no data for {', '.join(found.unmeasured)}.")
    notes += [f"Warning: {warning}" for warning in found.warnings]
    if left := len(found.patterns) - shown:
        notes.append(f"For the other {counted(left, 'pattern')}, raise --top.")
    if found.patterns:
        if found.screen:
            notes.append(wording.SCREEN_NOTICE)
        notes.append(
            "Each pattern is only an idea until it is tested. To test one: "
            "filmroom hypothesis new NAME --from-pattern RANK"
        )
    if notes:
        say("", *notes)


def _pattern_lines(pattern: "Pattern") -> list[str]:
    unit = pattern.unit

    def side(one: "Side") -> str:
        volume = f"over {one.denominator:,.0f}"
        if one.covered < one.seats:
            volume += f"; data for {one.covered:,} of {one.seats:,} seats"
        return f"{one.label} {wording.level(one.value, unit)} ({volume})"

    def part(gap: "Gap | None") -> str:
        if gap is None:
            return "not measurable"
        figures = wording.effect(gap.estimate, gap.low, gap.high, unit)
        return f"{'holds' if gap.holds else 'unclear'}, {figures}"

    gap = wording.effect(pattern.estimate, pattern.low, pattern.high, unit)
    subject = f"{pattern.metric} as {pattern.role}" if pattern.role else pattern.metric
    flag = "  [may be an effect of winning]" if pattern.follows_outcome else ""
    subsets = f"Before the first meeting: {part(pattern.before_first_meeting)}"
    if pattern.contrast != "wins":
        subsets += f"; in games with the same result: {part(pattern.same_outcome)}"
    details = [
        pattern.about,
        f"{side(pattern.ours)} against {side(pattern.theirs)}, counting {pattern.counted_over}",
        subsets,
        pattern.suggestion,
    ]
    for example in pattern.examples[:1]:
        if example.has_replay:
            tick = "" if example.tick is None else f" tick {example.tick}"
            details.append(f"Watch {example.episode_id} slot {example.slot}{tick}")
    title = f"{pattern.rank}. {subject}: {gap}, q = {pattern.q_value:.2g}, {pattern.view}{flag}"
    return [title, *(f"   {line}" for line in details)]
