"""A `Game` that knows no rules."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filmroom._util.files import digest_of
from filmroom.errors import InputError, did_you_mean
from filmroom.plugin.configs import seated_config
from filmroom.plugin.engine import Engine, PlayedEpisode, PolicyCaller, needs_policy_file
from filmroom.plugin.generic import outcome, repeats
from filmroom.plugin.knobs import KnobSpec
from filmroom.plugin.options import GameLaunch, GameOptions, plain_name
from filmroom.plugin.protocol import EpisodeEvidence, Reconstruction
from filmroom.plugin.replay_reader import ReplayReader, ReplayReport
from filmroom.plugin.setup import GameSetup
from filmroom.plugin.streams import Event
from filmroom.plugin.viewer import Viewer
from filmroom.wire.jobs import EpisodeJob, PolicyBuild
from filmroom.wire.manifest import Manifest

if TYPE_CHECKING:
    import pyarrow as pa

_PER_EPISODE_KEYS = ("seed", "tokens", "players")
_USUAL_SEATS, _MOST_SEATS = 2, 1024
# A toy game may write a few fixed bytes for a replay, which would make all its episodes one.
_SHORTEST_DISTINCT_REPLAY = 1024


class GenericGame:
    """Plays by the manifest, and reads `results.json`, events and traces.

    A plug-in sets `name`, and overrides `default_manifest` and whatever else it knows better. The
    class is its own `GameSetup`. It is also its own `ReplayReader` once `is_replay` is overridden,
    and its own `Engine` once `play` is. `filmroom.games.protocol` documents those methods.

    Attributes:
        deterministic: Whether the same config and seating always give the same game. None: unknown.
        analysis: An object that implements any of the protocols in `filmroom.games.analysis`.
        viewer: The game's replay viewer.
    """

    name: str = ""
    deterministic: bool | None = None
    analysis: object | None = None
    viewer: Viewer | None = None

    def __init__(self, options: GameOptions | None = None) -> None:
        self._given = options or GameOptions()
        self._options: GameOptions | None = None
        self._process = self._given.process
        self.roles: tuple[str, ...] = tuple(dict.fromkeys(self._process.roles))
        self.varied: Mapping[str, list[Any]] = self._process.vary
        if not self.name:
            self.name = plain_name(self.manifest.game.name)
        if self._process.deterministic is not None:
            self.deterministic = self._process.deterministic

    @cached_property
    def setup(self) -> GameSetup:
        return self

    @cached_property
    def engine(self) -> Engine | None:
        return self if type(self).play is not GenericGame.play else None

    @cached_property
    def replay_reader(self) -> ReplayReader | None:
        return self if type(self).is_replay is not GenericGame.is_replay else None

    def default_manifest(self) -> Manifest:
        """The manifest of a lab that names none."""
        raise InputError('This game needs its manifest: set manifest = "FILE" in filmroom.toml.')

    def replay_events(self, replay: bytes) -> list[Event]:
        """What a plug-in can read from a replay. An event of the kind `position` is a position."""
        return []

    @property
    def options(self) -> GameOptions:
        """The lab's options, with a manifest. Importing and studying episodes never asks."""
        if self._options is None:
            manifest = self._given.manifest or self.default_manifest()
            self._options = GameOptions(self._given.root, self._process, manifest)
        return self._options

    @property
    def manifest(self) -> Manifest:
        assert self.options.manifest
        return self.options.manifest

    @property
    def takes_seed(self) -> bool:
        if (declared := self.manifest.config_key("seed")) is None:
            return any(type(keys.get("seed")) is int for keys in self.manifest.configs().values())
        return any(kind in str(declared.get("type", "integer")) for kind in ("integer", "number"))

    @property
    def version(self) -> str:
        return self.launch().version

    def launch(self) -> GameLaunch:
        return self.options.launch()

    def role_named(self, word: str) -> str:
        if not self.roles:
            return word.strip()
        if role := {role.lower(): role for role in self.roles}.get(word.strip().lower()):
            return role
        raise InputError(f"{self.name} has no role {word!r}. {did_you_mean(word, self.roles)}")

    def is_replay(self, start: bytes) -> bool:
        return False

    def replay_digest(self, replay: bytes) -> str:
        content = repeats.inflated(replay)
        if len(content) < _SHORTEST_DISTINCT_REPLAY:
            raise InputError("The replay is too short to tell one game from another.")
        return hashlib.sha256(content).hexdigest()

    def verify(self, replay: bytes) -> ReplayReport:
        raise InputError(f"filmroom does not know the rules of {self.name}, so it cannot verify.")

    def expand(
        self, replay: bytes, snapshot_every: int, extra_rows: bool
    ) -> tuple[ReplayReport, Iterator[dict[str, Any]]]:
        return self.verify(replay), iter(())

    def schemas(self) -> Mapping[str, "pa.Schema"]:
        from filmroom.plugin.generic.tables import SCHEMAS

        return SCHEMAS

    def reconstruct(self, evidence: EpisodeEvidence) -> Reconstruction:
        from filmroom.plugin.generic.tables import add_tables

        if evidence.replay is not None and not evidence.results and evidence.config is None:
            raise InputError(f"A replay of {self.name} needs its results.json beside it.")
        fixed = self._process.roles if isinstance(self._process.roles, list) else []
        reconstruction = outcome.of_results(evidence.results, fixed, self.role_named)
        add_tables(reconstruction, evidence, self._given, self.replay_events)
        if (config := evidence.config) is not None:
            seed = config.get("seed")
            reconstruction.episode |= {
                "config": json.dumps({k: v for k, v in config.items() if k != "tokens"}),
                "config_digest": self.config_digest(config),
                "seed": seed if type(seed) is int and abs(seed) < 2**63 else None,
            }
            reconstruction.episode |= repeats.digests(evidence, self.deterministic)
        return reconstruction

    def judge_seats(self, seats: list[dict[str, Any]]) -> Reconstruction:
        for seat in seats:
            seat["role"] = seat["role"] and self.role_named(seat["role"])
        return outcome.judged(seats)

    def metric_folder(self) -> Path:
        return Path(__file__).with_name("metrics")

    def variants(self, map_name: str | None) -> dict[str, dict[str, Any]]:
        if map_name:
            raise InputError(f"{self.name} takes no `map`. Set the game's own keys in [config].")
        # A config with a whole number for a seed gets each episode's own in its place.
        seed = {"seed": 0} if self.takes_seed else {}
        configs = self.manifest.configs() or {"default": {}}
        return {name: keys | seed for name, keys in configs.items()}

    def config_digest(self, config: Mapping[str, Any]) -> str:
        shared = {k: v for k, v in config.items() if k not in (*_PER_EPISODE_KEYS, *self.varied)}
        return digest_of(shared)[:12]

    def role_counts(self, config: Mapping[str, Any]) -> dict[str, int]:
        seats, roles = self._seat_count(config), self._process.roles
        first_drawn = {key: values[0] for key, values in self.varied.items()}
        tokens = [f"stand-in-token-of-seat-{slot:020}" for slot in range(seats)]
        seated_config(first_drawn | dict(config), self.manifest, tokens, ["player"] * seats)
        counts = dict(Counter(roles)) or {"": seats}
        if sum(counts.values()) != seats:
            raise InputError(f"process.roles fills {sum(counts.values())} of {seats} seats.")
        return counts

    def _seat_count(self, config: Mapping[str, Any]) -> int:
        players, tokens = config.get("players"), self.manifest.config_key("tokens") or {}
        certified = self.manifest.certification
        counts = (
            len(players) if isinstance(players, list) else None,
            config.get("num_agents"),
            tokens.get("minItems") if tokens.get("minItems") == tokens.get("maxItems") else None,
            self._process.seats,
            len(certified.players) if certified else None,
            tokens.get("minItems"),
        )
        return next((n for n in counts if type(n) is int and 0 < n <= _MOST_SEATS), _USUAL_SEATS)

    def pinned_roles(self, config: Mapping[str, Any]) -> list[str | None]:
        roles = self._process.roles
        return [*roles] if roles and isinstance(roles, list) else [None] * self._seat_count(config)

    def pin_roles(self, config: Mapping[str, Any], roles: Sequence[str]) -> dict[str, Any]:
        raise InputError(f'{self.name} assigns its own roles. Set roles = "dealt" in [eval].')

    def starter_folder(self) -> Path | None:
        return None

    def house_policies(self) -> dict[str, PolicyBuild]:
        return self.options.bundled_players()

    def knobs(self, source: str, filename: str) -> dict[str, KnobSpec]:
        raise needs_policy_file(self.name, filename)

    def warm_up(self, config: Mapping[str, Any]) -> None:
        pass

    def play(self, job: EpisodeJob, referee: PolicyCaller) -> PlayedEpisode:
        # `referee` is the argument's released name.
        raise InputError(f"{self.name} has no built-in engine.")
