"""What the `sequence` commands share."""

from typing import Annotated

import typer

from filmroom.report import wording

PolicyOption = Annotated[
    str | None, typer.Option(help="Only this version, or this name's newest. Default: everyone.")
]


def band(value: float | None, low: float | None, high: float | None, unit: str = "") -> str:
    """Formats a value, with its interval if it has one."""
    mean, *ends = (wording.level(number, unit) for number in (value, low, high))
    return mean if low is None else f"{mean} [{', '.join(ends)}]"
