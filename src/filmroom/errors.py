"""filmroom's exceptions. Every message names the cause and, where there is one, the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 12


class FilmroomError(Exception):
    """Something could not be done. The command line prints the message and exits with 1."""


class InputError(FilmroomError):
    """A file, argument or setting failed its check. The command line exits with 2."""


def describe(error: BaseException) -> str:
    """Describes an error in one line, for a report or a warning."""
    return str(error) if isinstance(error, FilmroomError) else f"{type(error).__name__}: {error}"


def did_you_mean(
    word: str, known: Iterable[str], *, listing: bool = True, likeness: float = 0.7
) -> str:
    """Suggests the nearest known word. If none is near, `listing` lists the known words."""
    spellings = {name.lower(): name for name in known}
    if nearest := get_close_matches(word.lower(), spellings, n=1, cutoff=likeness):
        return f"Did you mean {spellings[nearest[0]]}?"
    names = [*spellings.values()]
    more = ", ..." if len(names) > _MOST_LISTED else ""
    return f"Known: {', '.join(names[:_MOST_LISTED])}{more}." if listing and names else ""
