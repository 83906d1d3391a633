"""`filmroom patterns` and `filmroom sequence`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from filmroom.cli.common import JsonFlag, LabOption, open_lab, print_json
from filmroom.cli.text import counted, say, table
from filmroom.report import wording

if TYPE_CHECKING:
    from filmroom.analysis.patterns import Gap, Pattern, Patterns
    from filmroom.analysis.readings import Side

app = typer.Typer()
sequence_app = typer.Typer(no_args_is_help=True, help="Ask about space and time, in order.")
app.add_typer(sequence_app, name="sequence")

Query = Annotated[str, typer.Argument(help="Steps between commas. `phrases` lists them.")]
Event = Annotated[
    str, typer.Argument(help="A kind of event, or a query to align on its last step.")
]
Policy = Annotated[
    str | None, typer.Option(help="Only this version, or this name's newest. Default: everyone.")
]
Role = Annotated[str | None, typer.Option(help="Only seats in this role.")]
Episodes = Annotated[int, typer.Option(min=1, help="Read at most this many, the newest first.")]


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
    role: Role = None,
    top: Annotated[int, typer.Option(min=1, help="How many to print. JSON has them all.")] = 10,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Rank what sets a policy apart from the leaders, from another version, and in its losses."""
    found = open_lab(context, lab).patterns(policy, against=against or (), role=role)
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
    for pattern in found.patterns[:top]:
        say("", *_pattern_lines(pattern))
    notes = [
        f"Constant as {role}, so not tried: {', '.join(names)}."
        for role, names in found.constant.items()
    ]
    if found.unmeasured:
        notes.append(f"Nothing to measure for {', '.join(found.unmeasured)}.")
    notes += [f"Warning: {warning}" for warning in found.warnings]
    if len(found.patterns) > top:
        notes.append(f"For the other {len(found.patterns) - top}, raise --top.")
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
        volume = f"{one.numerator:,.0f} / {one.denominator:,.0f}{partly}"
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
    )
    details = (
        pattern.about,
        f"{side(pattern.ours)} against {side(pattern.theirs)}",
        f"Before the first meeting: {part(pattern.before_first_meeting)}"
        + alike * (pattern.contrast != "wins"),
        pattern.suggestion,
        *(f"Watch {moment}" for moment in moments),
    )
    title = f"{pattern.rank}. {subject}: {gap}, q = {pattern.q_value:.2g}, {pattern.view}{flag}"
    return [title, *(f"   {line}" for line in details)]


def _band(value: float | None, low: float | None, high: float | None, unit: str = "") -> str:
    mean, *ends = (wording.level(number, unit) for number in (value, low, high))
    return mean if low is None else f"{mean} [{', '.join(ends)}]"


@sequence_app.command(
    epilog='Example: filmroom sequence find "A follows B, they are alone, B dies within 144 ticks"'
)
def find(
    context: typer.Context,
    query: Query,
    policy: Policy = None,
    limit: Annotated[int, typer.Option(min=0, help="How many matches to list.")] = 20,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Find ordered episodes of behaviour, and count them by policy and role."""
    found = open_lab(context, lab).sequence(query, policy=policy, limit=limit)
    if as_json:
        print_json(asdict(found))
        return
    roles = "".join(f"; {letter} is {role}" for letter, role in found.roles.items() if role)
    say(
        f"{', '.join(found.steps)}{roles}: {found.total:,} in {counted(found.episodes, 'episode')}."
    )
    rates = (
        (f.policy, f.role, f.seats, f.matches, _band(f.per_seat, f.low, f.high))
        for f in found.frequencies
    )
    say("", *table(("Policy", "Role", "Seats", "Matches", "A seat [95%]"), rates))
    if found.matches:
        rows = (
            (
                match.episode_id,
                ", ".join(map(str, match.ticks)),
                " ".join(f"{letter}={slot}" for letter, slot in match.players.items()),
                match.policy,
            )
            for match in found.matches
        )
        say("", *table(("Episode", "Tick of each step", "Slots", "Policy"), rows))


@sequence_app.command(
    epilog='Example: filmroom sequence save escapes "A kills B, A vents within 96"'
)
def save(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="The new metric: metrics/NAME.sql.")],
    query: Query,
    per: Annotated[
        str | None,
        typer.Option(metavar="QUERY", help="Divide by this query's matches, and not by seats."),
    ] = None,
    lower: Annotated[bool, typer.Option("--lower", help="Fewer matches are better.")] = False,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Make a query a metric, for hypotheses, `compare` and `patterns`."""
    path = open_lab(context, lab).save_sequence(name, query, per=per, lower_is_better=lower)
    if as_json:
        print_json({"metric": name, "path": str(path)})
    else:
        say(path)


@sequence_app.command(epilog="Example: filmroom sequence phrases")
def phrases(context: typer.Context, lab: LabOption = None, as_json: JsonFlag = False) -> None:
    """List the phrases that a query is made of."""
    known = open_lab(context, lab).sequence_phrases()
    if as_json:
        print_json([{"phrase": phrase.words, "lasts": phrase.lasts} for phrase in known])
        return
    rows = ((phrase.words, "for N ticks" if phrase.lasts else "in ROOM") for phrase in known)
    say(*table(("Phrase", "May add"), rows))
    say(
        "",
        "Put commas between steps. Any step but the first may end with `within N ticks`.",
        "A player is any letter, perhaps after a role: `imposter A`. `they are alone` and",
        "`they are near` mean the last pair named. No match reaches across a meeting.",
    )


@sequence_app.command(epilog="Example: filmroom sequence windows kill --measure displacement")
def windows(
    context: typer.Context,
    event: Event = "kill",
    measure: Annotated[
        str, typer.Option(help="distance (to the target), displacement, nearest_crew or company.")
    ] = "distance",
    before: Annotated[int, typer.Option(min=0, help="Play ticks before the event.")] = 240,
    after: Annotated[int, typer.Option(min=0, help="Play ticks after it.")] = 200,
    step: Annotated[int, typer.Option(min=1, help="Ticks between rows.")] = 20,
    policy: Policy = None,
    role: Role = None,
    episodes: Episodes = 1000,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Average the play around an event: who converged on the victim, what the killer did next."""
    span = {"before": before, "after": after, "step": step, "episodes": episodes}
    found = open_lab(context, lab).windows(event, measure, policy=policy, role=role, **span)
    if as_json:
        print_json(asdict(found))
        return
    say(
        f"{found.about}, in {found.unit} with a 95% band, around {found.events:,} of "
        f"{counted(found.total, 'event')}{_by(found.policy)} in "
        f"{counted(found.episodes, 'episode')}."
    )
    if found.curves:
        rows = (
            (at[0].offset, max(p.events for p in at), *(_band(p.mean, p.low, p.high) for p in at))
            for at in zip(*(curve.points for curve in found.curves), strict=True)
        )
        groups = (curve.group.capitalize() for curve in found.curves)
        say("", *table(("Ticks", "Events", *groups), rows), "", _watch(found.examples[0]))


def _by(policy: str | None) -> str:
    return f" by {policy}" if policy else ""


def _watch(moment: Any) -> str:
    return f"Watch {moment.episode_id} slot {moment.slot} tick {moment.tick}"


@sequence_app.command(epilog="Example: filmroom sequence flow --role imposter --edge 300")
def flow(
    context: typer.Context,
    policy: Policy = None,
    role: Role = None,
    edge: Annotated[
        list[int] | None,
        typer.Option(help="Ticks at which a period ends. Repeatable. Default: 240, 480, 960."),
    ] = None,
    map_name: Annotated[str | None, typer.Option("--map", help="Default: the most played.")] = None,
    top: Annotated[int, typer.Option(min=1, help="Passages to print in each period.")] = 5,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Count walks from room to room, by the play since the last meeting."""
    found = open_lab(context, lab).room_flow(
        policy=policy, role=role, edges=edge or None, map_name=map_name
    )
    if as_json:
        print_json(asdict(found))
        return
    if found.map is None:
        say("No valid episode has such a seat on such a map.")
        return
    say(f"Walks{_by(found.policy)} in {counted(found.episodes, 'episode')} on {found.map}.")
    rows = (
        (
            f"{period.start} to {period.end or 'the end'}",
            *(p.origin, p.destination, p.walks, wording.percent(p.share)),
            f"{p.episode_id} tick {p.tick}",
        )
        for period in found.periods
        for p in period.passages[:top]
    )
    say("", *table(("Ticks", "From", "To", "Walks", "Of exits", "Example"), rows))


@sequence_app.command(epilog="Example: filmroom sequence intercepts --policy starter")
def intercepts(
    context: typer.Context,
    event: Event = "kill",
    ticks: Annotated[int, typer.Option(help="How much play before the event to read.")] = 48,
    policy: Policy = None,
    episodes: Episodes = 1000,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Show how killers reach their victims: from behind, head on, or by waiting."""
    found = open_lab(context, lab).intercepts(event, ticks=ticks, policy=policy, episodes=episodes)
    if as_json:
        print_json(asdict(found))
        return
    say(
        f"{counted(len(found.intercepts), 'intercept')}{_by(found.policy)}, over their last "
        f"{found.ticks} ticks. Left out: {found.cut_short:,} too soon after a meeting, or with no "
        "living target."
    )
    rows = (
        (
            *(a.approach, a.count, _band(a.share, a.low, a.high, "share")),
            *(f"{a.start_distance:.0f}", f"{a.closing_speed:.2f}"),
            f"{a.example.episode_id} tick {a.example.tick}",
        )
        for a in found.approaches
    )
    header = ("Approach", "Count", "Share [95%]", "From px", "Closing px a tick", "Example")
    say("", *table(header, rows))


@sequence_app.command(epilog="Example: filmroom sequence lag EPISODE 2 5 --from 900 --to 1200")
def lag(
    context: typer.Context,
    episode: Annotated[str, typer.Argument(help="An episode's id.")],
    one: Annotated[int, typer.Argument(help="A slot.")],
    other: Annotated[int, typer.Argument(help="Another slot.")],
    start: Annotated[int, typer.Option("--from", min=0, help="The first tick.")] = 0,
    end: Annotated[int | None, typer.Option("--to", min=0, help="The tick to stop at.")] = None,
    most_shift: Annotated[int, typer.Option(help="The longest lag to try, in ticks.")] = 96,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Find who leads and who follows: the shift in time that brings two paths closest."""
    found = open_lab(context, lab).lead_and_lag(
        episode, one, other, start=start, end=end, most_shift=most_shift
    )
    if as_json:
        print_json(asdict(found))
        return
    follower = one if found.leader == other else other
    ahead = f"Slot {follower} is {counted(abs(found.lag), 'tick')} behind slot {found.leader}"
    say(
        f"{ahead if found.lag else 'Neither leads'}: the paths are then {found.distance:.0f} px "
        f"apart over {found.ticks:,} ticks, against {found.unshifted_distance:.0f} px unshifted."
    )
    if found.lag and abs(found.lag) == most_shift:
        say("That is the longest lag tried, so the paths may be unrelated. Try --most-shift.")
