"""The dry run and the cap in credits, which `optimize` and `confirm` share."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from filmroom.cli.common import print_json
from filmroom.cli.text import note
from filmroom.loop.credit_forecast import CreditForecast, as_credits
from filmroom.loop.progress import PlayerWarning

if TYPE_CHECKING:
    from filmroom.lab import Lab

CreditsOption = Annotated[
    float | None,
    typer.Option(help="The most that a hosted campaign may cost. Default: budget.credits."),
]


def print_dry_run(lab: "Lab", **options: Any) -> None:
    """Prints the requests of `Lab.preview` as JSON, and notes their cost."""
    from filmroom.loop.hosted.preview import UNKNOWN_DIVISION

    events: list[object] = []
    bodies = lab.preview(**options, listener=events.append)
    print_json(bodies)
    _note_preview(sum(body["num_episodes"] for body in bodies), events)
    if any(body["target"]["division_id"] == UNKNOWN_DIVISION for body in bodies):
        note("You are not signed in, so the leaders and the division are placeholders.")
        note("The cost is not known either. `filmroom doctor --hosted` says how to sign in.")


def _note_preview(episodes: int, events: list[object]) -> None:
    for event in events:
        if isinstance(event, PlayerWarning):
            note(f"Warning: {event.text}")
        elif isinstance(event, CreditForecast):
            if event.per_episode is not None:
                cost = as_credits(episodes * event.per_episode)
                note(f"These requests hold {episodes:,} episodes, for about {cost}.")
            note(*event.lines())
