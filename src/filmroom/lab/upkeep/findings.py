"""What `doctor` says of each part."""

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
    """The diagnosis of a check that repairs nothing. It gives what it saw, or raises."""
    try:
        yield Diagnosis(part, "ok", examine())
    except (FilmroomError, OSError) as error:
        yield Diagnosis(part, "problem", str(error))
