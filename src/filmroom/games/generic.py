"""The base class for a game plug-in that runs as processes, from its Coworld manifest."""

from filmroom.plugin.generic.game import GenericGame
from filmroom.plugin.streams import Event
from filmroom.wire.manifest import Manifest

__all__ = ["Event", "GenericGame", "Manifest"]
