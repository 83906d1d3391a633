"""Plain text for the terminal, with control codes escaped."""

import sys

from filmroom._util.display import safe


def say(*lines: object) -> None:
    """Prints a command's result on stdout."""
    sys.stdout.writelines(safe(line) + "\n" for line in lines)


def note(*lines: object) -> None:
    """Prints progress, a warning or an error on stderr."""
    sys.stderr.writelines(safe(line) + "\n" for line in lines)
