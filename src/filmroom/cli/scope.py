"""The options that narrow a command to some episodes."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from filmroom.analysis.scope import Scope

Batch = Annotated[
    list[str] | None,
    typer.Option(metavar="ID", help="Only this batch, by its id or the start of it. Repeatable."),
]
SourceOption = Annotated[
    str | None,
    typer.Option(metavar="local|downloaded|table", help="Only episodes from this source."),
]
Since = Annotated[
    str | None,
    typer.Option(metavar="WHEN", help="Only episodes played since a date, or within 7d or 12h."),
]
Where = Annotated[
    str | None, typer.Option(metavar="SQL", help="Only episodes that meet this condition.")
]
Pool = Annotated[
    bool, typer.Option("--pool", help="Pool episodes of different sources, builds and configs.")
]


def scope_of(context: typer.Context) -> "Scope":
    """What the command was given for the options above."""
    given = context.params
    return {
        "batch": given["batch"],
        "source": given["source"],
        "since": given["since"],
        "where": given["where"],
        "pool": given["pool"],
    }
