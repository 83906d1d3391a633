"""What the commands share. Like every command module, it imports nothing heavy at the top."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from filmroom.lab import Lab

JsonFlag = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
LabOption = Annotated[
    Path | None,
    typer.Option(
        "--lab",
        metavar="DIR",
        help="The lab. Default: $FILMROOM_LAB, else the nearest folder upward with a filmroom.toml.",
        show_default=False,
    ),
]


def open_lab(context: typer.Context, folder: Path | None) -> "Lab":
    """Opens the lab that the command line names, and closes it when the command ends."""
    from filmroom.lab import Lab

    return context.with_resource(Lab(named_lab(context, folder)))


def named_lab(context: typer.Context, folder: Path | None) -> Path | None:
    """The `--lab` of the command, else the one given before the command."""
    return folder or context.find_root().params.get("lab")


def print_json(value: object) -> None:
    """Prints one JSON document on stdout."""
    sys.stdout.write(json.dumps(value, indent=2, default=str) + "\n")
