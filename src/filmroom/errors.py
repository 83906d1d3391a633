"""The one family of errors. Every message names the cause and, where there is one, the remedy."""


class FilmroomError(Exception):
    """Something could not be done. The command line prints the message and exits with 1."""


class InputError(FilmroomError):
    """A file, argument or setting failed its check. The command line exits with 2."""


def describe(error: BaseException) -> str:
    """An error in one line, for when it is reported as data and the work goes on."""
    return str(error) if isinstance(error, FilmroomError) else f"{type(error).__name__}: {error}"
