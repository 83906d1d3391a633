"""`doctor` and `prune`."""

from dataclasses import asdict
from typing import Annotated

import typer

from filmroom._util.display import table
from filmroom._util.units import counted
from filmroom.cli.common import JsonFlag, LabOption, named_lab, open_lab, print_json
from filmroom.cli.narration import narrating
from filmroom.cli.text import say
from filmroom.errors import FilmroomError

app = typer.Typer()


@app.command(epilog="Example: filmroom doctor --rebuild")
def doctor(
    context: typer.Context,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Read the whole warehouse again from the evidence.")
    ] = False,
    hosted: Annotated[
        bool,
        typer.Option("--hosted", help="Also check what a hosted campaign needs. Spends nothing."),
    ] = False,
    skills: Annotated[
        bool, typer.Option("--skills", help="Write the skills where coding agents look for them.")
    ] = False,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Check this install and the lab, and repair what can be. Exits with 1 if a problem is left."""
    from filmroom._util.discovery import find_lab
    from filmroom.lab.upkeep.findings import Diagnosis
    from filmroom.lab.upkeep.install import examine_install

    found = list(examine_install())
    if hosted or skills or find_lab(named_lab(context, lab)):
        try:
            with narrating() as listener:
                found += open_lab(context, lab).doctor(
                    rebuild=rebuild, hosted=hosted, skills=skills, listener=listener
                )
        except (FilmroomError, OSError) as error:
            found.append(Diagnosis("lab", "problem", str(error)))
    healthy = all(each.state != "problem" for each in found)
    if as_json:
        print_json({"healthy": healthy, "checks": [asdict(each) for each in found]})
    else:
        say(*table(("Part", "State", "Detail"), ((d.part, d.state, d.detail) for d in found)))
    raise typer.Exit(0 if healthy else 1)


@app.command(epilog="Example: filmroom prune --older-than 30 --yes")
def prune(
    context: typer.Context,
    older_than: Annotated[
        float, typer.Option(metavar="DAYS", min=0, help="Episodes played longer ago than this.")
    ],
    yes: Annotated[
        bool, typer.Option("--yes", help="Delete them. Without this, it only counts.")
    ] = False,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Delete old episodes for good. Every verdict can still be recomputed."""
    done = open_lab(context, lab).prune(older_than, remove=yes)
    if as_json:
        print_json(asdict(done))
        return
    what = (
        f"{counted(done.episodes, 'episode')}, {done.evidence_bytes / 2**20:,.1f} MiB of evidence"
    )
    say(f"Deleted {what}." if yes else f"With --yes, this would delete {what}.")
    if done.still_needed:
        say(f"{done.still_needed:,} more are as old, but the loop still needs them.")
