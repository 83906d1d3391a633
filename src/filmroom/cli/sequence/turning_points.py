"""`sequence turning-points`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from filmroom._util.display import table
from filmroom._util.units import counted
from filmroom.cli.common import JsonFlag, LabOption, open_lab, print_json
from filmroom.cli.text import say
from filmroom.report import wording

if TYPE_CHECKING:
    from filmroom.analysis.turning_points import TurningPoints
    from filmroom.stats.forecasts import Calibration

app = typer.Typer()


@app.command(
    "turning-points",
    epilog="Example: filmroom sequence turning-points --policy starter --role crew",
)
def turning_points(
    context: typer.Context,
    policy: Annotated[
        str, typer.Option(help="A version, or a name for all of its versions.")
    ] = "champion",
    role: Annotated[str | None, typer.Option(help="Only the policy's seats in this role.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many moments to list.")] = 10,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Rank the moments that cost a policy most, by a win model fitted on the lab's episodes."""
    found = open_lab(context, lab).turning_points(policy, role=role, limit=limit)
    if as_json:
        print_json(asdict(found))
    elif found.calibration is None:
        say(found.note)
    else:
        _print_costs(found)
        _print_calibration(found.note, found.calibration)


def _print_costs(found: "TurningPoints") -> None:
    left_out = ""
    if found.left_out:
        left_out = f" Left out: {found.left_out:,} with another config or no replay."
    say(
        f"{', '.join(found.policies)} over {counted(found.episodes, 'episode')}. A cost is the "
        "fall in its side's win chance, in points." + left_out
    )
    habits = (
        (
            habit.role,
            habit.part,
            habit.moments,
            *(
                wording.difference(cost, "share")
                for cost in (habit.mean_cost, habit.cost_per_game, habit.low, habit.high)
            ),
        )
        for habit in found.habits
    )
    say(
        "",
        *table(("Role", "The policy", "Times", "Cost each", "Cost a game", "Low", "High"), habits),
    )
    if not found.moments:
        return
    moments = (
        (f"{m.before:.0%}", f"{m.after:.0%}", m.episode_id, m.tick, m.slot, m.role, m.part)
        for m in found.moments
    )
    worst = found.moments[0]
    say("", *table(("Before", "After", "Episode", "Tick", "Seat", "Role", "The policy"), moments))
    say(f"Watch: filmroom replay-open {worst.episode_id} --tick {worst.tick} --seat {worst.slot}")


def _print_calibration(note: str, calibration: "Calibration") -> None:
    bands = (
        (*map(wording.percent, (band.forecast, band.observed, band.low, band.high)), band.forecasts)
        for band in calibration.bands
    )
    say(
        "",
        note,
        f"Its Brier score is {calibration.brier:.3f}; the overall rate's is "
        f"{calibration.base_brier:.3f}. Lower is better.",
        *table(("Forecast", "Came true", "Low", "High", "States"), bands),
    )
