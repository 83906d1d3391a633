"""How a game's episodes are configured, seated and started."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from filmroom.plugin.options import GameLaunch
from filmroom.wire.jobs import PolicyBuild


class GameSetup(Protocol):
    """What filmroom needs to know to plan a game's episodes and start them."""

    @property
    def varied(self) -> Mapping[str, list[Any]]:
        """By config key, the values from which an eval draws one for each block."""
        ...

    @property
    def takes_seed(self) -> bool:
        """Whether the config has a `seed`, which a hosted batch may override."""
        ...

    @property
    def version(self) -> str:
        """The version of the program that plays. It must change when equal jobs play otherwise."""
        ...

    def launch(self) -> GameLaunch | None:
        """How the game runs as processes, or None to play it on the built-in engine."""
        ...

    def variants(self, map_name: str | None) -> dict[str, dict[str, Any]]:
        """Game configs by name, the default first, on that map or the default one."""
        ...

    def config_digest(self, config: Mapping[str, Any]) -> str:
        """The value of `episodes.config_digest` for episodes played here under this config."""
        ...

    def role_counts(self, config: Mapping[str, Any]) -> dict[str, int]:
        """Checks a config, and counts the seats of each role. With no roles, the key is ""."""
        ...

    def pinned_roles(self, config: Mapping[str, Any]) -> list[str | None]:
        """The role that a config fixes for each seat, or None where the game assigns it."""
        ...

    def pin_roles(self, config: Mapping[str, Any], roles: Sequence[str]) -> dict[str, Any]:
        """The config keys to replace so that the seats have these roles."""
        ...

    def house_policies(self) -> dict[str, PolicyBuild]:
        """The opponents that come with the game, by name."""
        ...

    def starter_folder(self) -> Path | None:
        """The files of a new lab, or None to have them written from the manifest."""
        ...


@runtime_checkable
class PlayerImporter(Protocol):
    """Optional for a `GameSetup`: makes a lab for an existing league player."""

    def write_player_lab(
        self, folder: Path, checkout: Path, python: Path | str | None, name: str | None = None
    ) -> list[str]:
        """Writes the lab, and returns sentences on what it found in the player's checkout.

        The policy is called `name`, or else after the player.
        """
        ...
