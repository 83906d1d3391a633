"""filmroom: a workbench for people who compete in Coworld games."""

from typing import TYPE_CHECKING, Any

from filmroom._util.version import VERSION
from filmroom.errors import FilmroomError, InputError

if TYPE_CHECKING:
    from filmroom.lab import Lab
    from filmroom.plugin.replays import expand_replay, verify_replay

__version__ = VERSION
__all__ = ["FilmroomError", "InputError", "Lab", "expand_replay", "verify_replay"]
_MODULES = {"Lab": "lab", "expand_replay": "plugin.replays", "verify_replay": "plugin.replays"}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `filmroom --help` loads none of it."""
    if name not in _MODULES:
        raise AttributeError(f"module 'filmroom' has no attribute {name!r}")
    return getattr(__import__(f"filmroom.{_MODULES[name]}", fromlist=[name]), name)
