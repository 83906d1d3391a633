"""Plain text for the terminal, with control codes defused."""

import sys

from filmroom._util.display import safe


def say(*lines: object) -> None:
    """Prints the result."""
    sys.stdout.writelines(safe(line) + "\n" for line in lines)


def note(*lines: object) -> None:
    """Prints something that is not the result."""
    sys.stderr.writelines(safe(line) + "\n" for line in lines)
