"""How Crewrift's episodes are configured, seated and started."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

from filmroom.games.crewrift.engines import NEWEST
from filmroom.games.crewrift.house.builds import house_builds
from filmroom.games.crewrift.roles import ROLES
from filmroom.games.crewrift.variants import variants
from filmroom.plugin.options import GameLaunch, GameOptions
from filmroom.wire.jobs import PolicyBuild

_HERE = Path(__file__).parent


class CrewriftSetup:
    """A `GameSetup` and a `PlayerImporter`, which document the methods."""

    takes_seed = True
    varied: Mapping[str, list[Any]] = MappingProxyType({})

    def __init__(self, options: GameOptions) -> None:
        self._options = options

    @property
    def version(self) -> str:
        launch = self.launch()
        return launch.version if launch else NEWEST.name

    def launch(self) -> GameLaunch | None:
        options = self._options
        return options.launch() if options.process.command or options.manifest else None

    def variants(self, map_name: str | None) -> dict[str, dict[str, Any]]:
        if self.launch() is None:
            return variants(map_name)
        # The real server has only the league's map, and takes each episode's seed from its config.
        manifest = self._options.manifest
        configs = (manifest.configs() if manifest else None) or variants(map_name or "croatoan")
        return {name: keys | {"seed": 0} for name, keys in configs.items()}

    def config_digest(self, config: Mapping[str, Any]) -> str:
        from filmroom.games.crewrift.config import playable_config

        return playable_config(config).conditions()["config_digest"]

    def role_counts(self, config: Mapping[str, Any]) -> dict[str, int]:
        from filmroom.games.crewrift.config import playable_config

        checked = playable_config(config)
        seats = len(checked.players)
        imposters = checked.imposters_among(seats)
        return {"crew": seats - imposters, "imposter": imposters}

    def pinned_roles(self, config: Mapping[str, Any]) -> list[str | None]:
        from filmroom.games.crewrift.config import playable_config

        slots = playable_config(config).slot_table()
        return [ROLES[slot.role] if slot.role >= 0 else None for slot in slots]

    def pin_roles(self, config: Mapping[str, Any], roles: Sequence[str]) -> dict[str, Any]:
        given: list[dict[str, Any]] = [*config.get("slots", ()), *[{}] * len(roles)]
        return {"slots": [slot | {"role": role} for slot, role in zip(given, roles, strict=False)]}

    def starter_folder(self) -> Path:
        return _HERE / "starter"

    def house_policies(self) -> dict[str, PolicyBuild]:
        return house_builds(NEWEST) | self._options.bundled_players()

    def write_player_lab(
        self, folder: Path, checkout: Path, python: Path | str | None, name: str | None = None
    ) -> list[str]:
        from filmroom.games.crewrift.league_player import write_player_lab

        return write_player_lab(folder, checkout, python, name)
