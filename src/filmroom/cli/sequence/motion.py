"""`sequence windows`, `flow`, `intercepts` and `lag`."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from filmroom._util.display import table
from filmroom._util.units import counted
from filmroom.cli.common import JsonFlag, LabOption, open_lab, print_json
from filmroom.cli.sequence.common import PolicyOption, band
from filmroom.cli.text import say
from filmroom.report import wording

app = typer.Typer()

EventArgument = Annotated[
    str, typer.Argument(help="A kind of event, or a sequence query, whose last step is the event.")
]
Role = Annotated[str | None, typer.Option(help="Only seats in this role.")]
Episodes = Annotated[int, typer.Option(min=1, help="Read at most this many, the newest first.")]


@app.command(epilog="Example: filmroom sequence windows kill --measure displacement")
def windows(
    context: typer.Context,
    event: EventArgument = "kill",
    measure: Annotated[
        str, typer.Option(help="One of the game's measures, such as distance or displacement.")
    ] = "distance",
    before: Annotated[int, typer.Option(min=0, help="Play ticks before the event.")] = 240,
    after: Annotated[int, typer.Option(min=0, help="Play ticks after it.")] = 200,
    step: Annotated[int, typer.Option(min=1, help="Ticks between rows.")] = 20,
    policy: PolicyOption = None,
    role: Role = None,
    episodes: Episodes = 1000,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Average a measure of the players, such as their distance, over the ticks around an event."""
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
            (at[0].offset, max(p.events for p in at), *(band(p.mean, p.low, p.high) for p in at))
            for at in zip(*(curve.points for curve in found.curves), strict=True)
        )
        groups = (curve.group.capitalize() for curve in found.curves)
        say("", *table(("Ticks", "Events", *groups), rows), "", _watch(found.examples[0]))


def _by(policy: str | None) -> str:
    return f" by {policy}" if policy else ""


def _watch(moment: Any) -> str:
    return f"Watch {moment.episode_id} slot {moment.slot} tick {moment.tick}"


@app.command(epilog="Example: filmroom sequence flow --policy starter --edge 300")
def flow(
    context: typer.Context,
    policy: PolicyOption = None,
    role: Role = None,
    edge: Annotated[
        list[int] | None,
        typer.Option(help="Ticks at which a period ends. Repeatable. Default: 240, 480, 960."),
    ] = None,
    map_name: Annotated[str | None, typer.Option("--map", help="Default: the most played.")] = None,
    top: Annotated[int, typer.Option(min=1, help="Routes to print for each period.")] = 5,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Count walks from room to room, split by the time since play last began or resumed."""
    found = open_lab(context, lab).room_flow(
        policy=policy, role=role, edges=edge or None, map_name=map_name
    )
    if as_json:
        print_json(asdict(found))
        return
    if found.map is None:
        say("No valid episode matches that policy, role and map.")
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


@app.command(epilog="Example: filmroom sequence intercepts --policy starter")
def intercepts(
    context: typer.Context,
    event: EventArgument = "kill",
    ticks: Annotated[int, typer.Option(help="How much play before the event to read.")] = 48,
    policy: PolicyOption = None,
    episodes: Episodes = 1000,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Show how players approach their targets before an event: from behind, head on or waiting."""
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
            *(a.approach, a.count, band(a.share, a.low, a.high, "share")),
            *(f"{a.start_distance:.0f}", f"{a.closing_speed:.2f}"),
            f"{a.example.episode_id} tick {a.example.tick}",
        )
        for a in found.approaches
    )
    header = ("Approach", "Count", "Share [95%]", "From px", "Closing px/tick", "Example")
    say("", *table(header, rows))


@app.command(epilog="Example: filmroom sequence lag EPISODE 2 5 --from 900 --to 1200")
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
