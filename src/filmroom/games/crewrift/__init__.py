"""Crewrift, and a game of it that you can step, copy and take up from a replay."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from filmroom.games.crewrift.play.watching import brief
    from filmroom.games.crewrift.simulation import Simulation

__all__ = ["Simulation", "brief"]
_MODULES = {"Simulation": "simulation", "brief": "play.watching"}


def __getattr__(name: str) -> Any:
    """Imports on first use, as Numba loads slowly."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
