"""The results of `doctor`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from filmroom.errors import FilmroomError


@dataclass(frozen=True)
class Diagnosis:
    """One part of the install or the lab. A `problem` is what is still wrong."""

    part: str
    state: Literal["ok", "repaired", "problem"]
    detail: str


def examined(part: str, examine: Callable[[], str]) -> Iterator[Diagnosis]:
    """Runs a check that repairs nothing. The check returns what it saw, or raises if it fails."""
    try:
        yield Diagnosis(part, "ok", examine())
    except (FilmroomError, OSError) as error:
        yield Diagnosis(part, "problem", str(error).replace("\n", " "))
