"""What the commands share. Like every command module, it imports nothing heavy at the top."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.abc import MetaPathFinder
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from filmroom._util.files import parse_json

if TYPE_CHECKING:
    from filmroom.lab import Lab

JsonFlag = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
KnobsOption = Annotated[
    list[str] | None, typer.Option("--knob", metavar="NAME=VALUE", help="Set a knob. Repeatable.")
]
LabOption = Annotated[
    Path | None,
    typer.Option(
        "--lab",
        metavar="DIR",
        help="The lab. Default: $FILMROOM_LAB, else the nearest one upward from here.",
        show_default=False,
    ),
]


def open_lab(context: typer.Context, folder: Path | None) -> "Lab":
    """Opens the lab that the command line names, and closes it when the command ends."""
    from filmroom.lab import Lab

    hosted = bool(context.find_root().params.get("hosted"))
    return context.with_resource(Lab(named_lab(context, folder), hosted=hosted))


def open_or_init_lab(context: typer.Context, folder: Path | None) -> "Lab":
    """The same, but a new or empty folder is first made a starter lab."""
    from filmroom._util.discovery import find_lab
    from filmroom.lab import Lab
    from filmroom.lab.folder import is_vacant

    root = find_lab(named_lab(context, folder)) or Path.cwd()
    return context.with_resource(Lab.init(root)) if is_vacant(root) else open_lab(context, folder)


class _NoPandas(MetaPathFinder):
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("This command does without pandas.", name=name)


@contextmanager
def without_pandas() -> Iterator[None]:
    """Saves a third of a second: DuckDB and Arrow import pandas only to recognise its types."""
    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        yield
    finally:
        sys.meta_path.remove(finder)


def parse_knobs(settings: list[str] | None) -> dict[str, Any]:
    """`name=value` pairs, or JSON objects. A value that is no number or boolean is text."""
    knobs: dict[str, Any] = {}
    for setting in settings or ():
        if setting.lstrip().startswith("{"):
            knobs |= parse_json(setting.encode(), "--knob")
            continue
        name, equals, text = (part.strip() for part in setting.partition("="))
        if not equals:
            raise typer.BadParameter(f"Write a knob as name=value, not {setting!r}.")
        try:
            value = json.loads(text.lower() if text.lower() in ("true", "false") else text)
        except ValueError:
            value = text
        knobs[name] = value if isinstance(value, bool | int | float | str) else text
    return knobs


def named_lab(context: typer.Context, folder: Path | None) -> Path | None:
    """The `--lab` of the command, else the one given before the command."""
    return folder or context.find_root().params.get("lab")


def print_json(value: object) -> None:
    """Prints one JSON document on stdout."""
    sys.stdout.write(json.dumps(value, indent=2, default=str) + "\n")
