"""Crewrift as a `Game`. Numba loads slowly, so each method imports what it needs."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from filmroom.errors import InputError
from filmroom.games.crewrift.engines import ENGINES, NEWEST, engine_of
from filmroom.games.crewrift.roles import role_named
from filmroom.games.crewrift.variants import variants
from filmroom.plugin.options import GameLaunch, GameOptions
from filmroom.plugin.protocol import (
    EpisodeEvidence,
    KnobSpec,
    PlayedEpisode,
    PlayerConnection,
    PolicyCaller,
    Reconstruction,
    ReplayReport,
)
from filmroom.wire.jobs import EpisodeJob, PolicyBuild, SeatJob
from filmroom.wire.manifest import Manifest

if TYPE_CHECKING:
    import pyarrow as pa

_HERE = Path(__file__).parent
_HOUSE = ("grinder", "prowler", "shepherd", "sleuth")
# By version: the house's folder, and the name that its builds give to the modules that they share.
_HOUSE_CODE = {1: ("house", "7af0efc7484f"), 2: ("house/v2", "2")}


class Crewrift:
    """The plug-in. `Game`, `VersionedEngine` and `ProcessEngine` document its methods."""

    name = "crewrift"
    roles: tuple[str, ...] = ("crew", "imposter")
    takes_seed = True
    engines = tuple(engine.name for engine in ENGINES)
    ready_message = b"\x85"
    ticks_per_second = 24
    early_metrics: Mapping[str, tuple[str, ...]] = MappingProxyType(
        {"crew": ("vote_net", "task_rate"), "imposter": ("kills", "imposter_ejection_rate")}
    )

    def __init__(self, options: GameOptions | None = None) -> None:
        self._options = options or GameOptions()
        self.varied: Mapping[str, list[Any]] = {}
        process = self._options.process
        if process.vary or process.roles or process.seats or process.deterministic is not None:
            raise InputError(
                "In [process], vary, roles, seats and deterministic are for games whose rules "
                "filmroom does not know. Leave them out for Crewrift."
            )

    @staticmethod
    def plays(manifest: Manifest) -> bool:
        """Whether a manifest is Crewrift's under another name, as Crewrift Prime's is."""
        results = manifest.game.results_schema.get("properties")
        return isinstance(results, dict) and {"crew", "imposter", "tasks"} <= results.keys()

    @property
    def version(self) -> str:
        launch = self.launch()
        return launch.version if launch else NEWEST.name

    def engine_version(self, engine: str, delay_ticks: tuple[int, int] | None) -> str:
        return replace(engine_of(engine), delay_ticks=delay_ticks or (0, 0)).version

    def launch(self) -> GameLaunch | None:
        options = self._options
        return options.launch() if options.process.command or options.manifest else None

    def role_named(self, word: str) -> str:
        return role_named(word)

    def is_replay(self, start: bytes) -> bool:
        from filmroom.games.crewrift.replays.container import is_replay

        return is_replay(start)

    def replay_digest(self, replay: bytes) -> str:
        from filmroom.games.crewrift.replays.container import inflate

        return hashlib.sha256(inflate(replay)[0]).hexdigest()

    def verify(self, replay: bytes) -> ReplayReport:
        from filmroom.games.crewrift.replays.format import decode
        from filmroom.games.crewrift.replays.verification import verify

        return verify(decode(replay)).report()

    def expand(
        self, replay: bytes, snapshot_every: int, extra_rows: bool
    ) -> tuple[ReplayReport, Iterator[dict[str, Any]]]:
        from filmroom.games.crewrift.replays.expander.stream import expand
        from filmroom.games.crewrift.replays.format import decode
        from filmroom.games.crewrift.replays.verification import verify

        verified = verify(decode(replay))
        return verified.report(), expand(verified, snapshot_every, extra_rows)

    def schemas(self) -> Mapping[str, "pa.Schema"]:
        from filmroom.games.crewrift.tables.schemas import SCHEMAS

        return SCHEMAS

    def reconstruct(self, evidence: EpisodeEvidence) -> Reconstruction:
        from filmroom.games.crewrift.tables.reconstruct import reconstruct

        return reconstruct(evidence, self._options)

    def judge_seats(self, seats: list[dict[str, Any]]) -> Reconstruction:
        from filmroom.games.crewrift.tables.outcome import judge_table_rows

        return judge_table_rows(seats)

    def metric_folder(self) -> Path:
        return _HERE / "metrics"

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
        return [self.roles[slot.role] if slot.role >= 0 else None for slot in slots]

    def pin_roles(self, config: Mapping[str, Any], roles: Sequence[str]) -> dict[str, Any]:
        given: list[dict[str, Any]] = [*config.get("slots", ()), *[{}] * len(roles)]
        return {"slots": [slot | {"role": role} for slot, role in zip(given, roles, strict=False)]}

    def starter_folder(self) -> Path:
        return _HERE / "starter"

    def house_policies(self) -> dict[str, PolicyBuild]:
        return self.house_of(NEWEST.name)

    def house_of(self, engine: str) -> dict[str, PolicyBuild]:
        folder, code = _HOUSE_CODE[engine_of(engine).house]
        sources = {name: (_HERE / folder / f"{name}.py").read_text() for name in _HOUSE}
        house = {n: PolicyBuild(source=sources[n], environment={"house": code}) for n in _HOUSE}
        return house | self._options.bundled_players()

    def knobs(self, source: str, filename: str) -> dict[str, KnobSpec]:
        from filmroom.games.crewrift.play.loading import declared_knobs

        return declared_knobs(source, filename)

    def warm_up(self, config: Mapping[str, Any]) -> None:
        from filmroom.games.crewrift.play.match import warm_up

        warm_up(config)

    def play(self, job: EpisodeJob, caller: PolicyCaller) -> PlayedEpisode:
        return self.play_connected(job, caller, {})

    def play_connected(
        self, job: EpisodeJob, caller: PolicyCaller, connections: Mapping[int, PlayerConnection]
    ) -> PlayedEpisode:
        from filmroom.games.crewrift.play.match import play_episode

        return play_episode(job, engine_of(job.version or NEWEST.name), caller, connections)

    def check_job(self, config: Mapping[str, Any], seat: SeatJob) -> EpisodeJob:
        from filmroom.games.crewrift.play.check_game import check_job

        return check_job(self, config, seat)

    def check_play(self, replay: bytes) -> dict[str, str]:
        from filmroom.games.crewrift.play.check_game import check_play

        return check_play(replay)

    def warm_up_frames(self, config: Mapping[str, Any]) -> None:
        from filmroom.games.crewrift.play.match import warm_up
        from filmroom.games.crewrift.sprite.frames import FrameStream

        FrameStream(warm_up(config), 0).next_frame()

    def frames(self, replay: bytes, slot: int) -> tuple[ReplayReport, Iterator[bytes]]:
        from filmroom.games.crewrift.replays.format import decode
        from filmroom.games.crewrift.replays.verification import verify
        from filmroom.games.crewrift.sprite.frames import frames_of

        verified = verify(decode(replay, with_drawings=True))
        return verified.report(), frames_of(verified, slot)
