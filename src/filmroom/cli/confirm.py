"""`filmroom confirm`: testing a local signal on the hosted platform."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from filmroom.cli.common import JsonFlag, LabOption, open_lab, print_json
from filmroom.cli.dry_run import CreditsOption, print_dry_run
from filmroom.cli.narration import narrating, resumable
from filmroom.cli.text import say
from filmroom.report import confirmation

if TYPE_CHECKING:
    from filmroom.loop.confirm.summary import Confirmation

app = typer.Typer()


@app.command(epilog="Example: filmroom confirm --credits 400")
def confirm(
    context: typer.Context,
    credits: CreditsOption = None,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Print the next hosted requests and the cost. Send none."),
    ] = False,
    again: Annotated[
        bool, typer.Option("--again", help="Test a champion that failed once more, on new games.")
    ] = False,
    new_campaign: Annotated[
        bool,
        typer.Option("--new-campaign", help="Start a new hosted campaign, with today's leaders."),
    ] = False,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Test the local champion against the confirmed one, on the platform under [confirm].

    `optimize` does this after its search. Stop it at any time; it resumes.
    """
    opened = open_lab(context, lab)
    if dry_run:
        print_dry_run(opened, new_campaign=new_campaign, credits=credits)
        return
    with resumable(), narrating(story=True) as listener:
        found = opened.confirm(
            credits=credits, again=again, new_campaign=new_campaign, listener=listener
        )
    if as_json:
        print_json(asdict(found))
    else:
        print_confirmation(found, opened.policy("champion", add=False).label)


def print_confirmation(found: "Confirmation", local_champion: str) -> None:
    say(*confirmation.lines(found, local_champion, found.tests))
    say(*map(confirmation.agreement, found.agreement))
    if found.stopped:
        say(f"The hosted test {'paused' if found.resume_at else 'waits'}, because {found.stopped}.")
    if found.submit:
        print_submission(found.submit)


def print_submission(command: str) -> None:
    say("filmroom never submits to a league. If you want to:", f"  {command}")
