"""Any Coworld game, known only by its manifest and what it writes. Plug-ins extend it."""

from filmroom.games.generic.game import GenericGame
from filmroom.games.streams import Event
from filmroom.wire.manifest import Manifest

__all__ = ["Event", "GenericGame", "Manifest"]
