"""An optional part of a built-in engine: making its policies into players for the league."""

from pathlib import Path
from typing import Protocol, runtime_checkable

from filmroom.wire.jobs import PolicyBuild


@runtime_checkable
class PlayerExporter(Protocol):
    """An engine whose built-in policies can also run as processes of their own."""

    def export(self, build: PolicyBuild, name: str, out: Path) -> None:
        """Writes a player into an empty folder, with a Dockerfile and `player.py` at its root.

        Raises:
            InputError: The policy needs something that the folder cannot hold.
        """
        ...
