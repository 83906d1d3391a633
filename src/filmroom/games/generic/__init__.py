"""Any Coworld game, known only by its manifest and what it writes. Plug-ins extend it."""

from filmroom.games.generic.game import GenericGame

__all__ = ["GenericGame"]
