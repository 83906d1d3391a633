"""Plain text for the terminal, with control codes defused."""

import sys

from filmroom.display import safe as safe
from filmroom.display import table as table
from filmroom.units import counted as counted


def say(*lines: object) -> None:
    """Prints the result."""
    sys.stdout.writelines(safe(line) + "\n" for line in lines)


def note(*lines: object) -> None:
    """Prints something that is not the result."""
    sys.stderr.writelines(safe(line) + "\n" for line in lines)
