"""The former name of `history`."""

from filmroom.games.crewrift.kernel.history import ABSENT, FRAME, SIGHTING

__all__ = ["ABSENT", "FRAME", "SIGHTING"]
