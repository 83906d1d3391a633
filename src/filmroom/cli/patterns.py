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
            "Default: the first two, and the version before."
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
    """Rank what sets a policy apart from the leaders, from another version, and in its losses."""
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
        f"Constant as {role}, so not tried: {', '.join(names)}."
        for role, names in found.constant.items()
    ]
    if len(found.unmeasured) > _MOST_NAMED:
        notes.append(f"These games have no data for {len(found.unmeasured)} metrics.")
    elif found.unmeasured:
        notes.append(f"Nothing to measure for {', '.join(found.unmeasured)}.")
    notes += [f"Warning: {warning}" for warning in found.warnings]
    if left := len(found.patterns) - shown:
        notes.append(f"For the other {counted(left, 'pattern')}, raise --top.")
    if found.patterns:
        notes += [wording.SCREEN_NOTICE] * found.screen
        notes.append(
            "These are leads, not verdicts. To test one: "
            "filmroom hypothesis new NAME --from-pattern RANK"
        )
    if notes:
        say("", *notes)


def _pattern_lines(pattern: "Pattern") -> list[str]:
    unit = pattern.unit

    def side(one: "Side") -> str:
        partly = f"; {one.covered:,} of {one.seats:,} seats read" * (one.covered < one.seats)
        volume = f"over {one.denominator:,.0f}{partly}"
        return f"{one.label} {wording.level(one.value, unit)} ({volume})"

    def part(gap: "Gap | None") -> str:
        if gap is None:
            return "not measurable"
        figures = wording.effect(gap.estimate, gap.low, gap.high, unit)
        return f"{'holds' if gap.holds else 'not shown'}, {figures}"

    gap = wording.effect(pattern.estimate, pattern.low, pattern.high, unit)
    subject = pattern.metric + f" as {pattern.role}" * bool(pattern.role)
    flag = "  [may follow from winning]" * bool(pattern.follows_outcome)
    alike = f"; in games that ended alike: {part(pattern.same_outcome)}"
    moments = (
        f"{e.episode_id} slot {e.slot}" + f" tick {e.tick}" * (e.tick is not None)
        for e in pattern.examples[:1]
        if e.has_replay
    )
    details = (
        pattern.about,
        f"{side(pattern.ours)} against {side(pattern.theirs)}, counting {pattern.counted_over}",
        f"Before the first meeting: {part(pattern.before_first_meeting)}"
        + alike * (pattern.contrast != "wins"),
        pattern.suggestion,
        *(f"Watch {moment}" for moment in moments),
    )
    title = f"{pattern.rank}. {subject}: {gap}, q = {pattern.q_value:.2g}, {pattern.view}{flag}"
    return [title, *(f"   {line}" for line in details)]
