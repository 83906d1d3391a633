"""Crewrift's built-in engine. Numba loads slowly, so each method imports what it needs."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import Any

from filmroom.games.crewrift.engines import ENGINES, NEWEST, engine_of
from filmroom.games.crewrift.house.builds import house_builds
from filmroom.plugin.engine import PlayedEpisode, PlayerConnection, PolicyCaller
from filmroom.plugin.experiments import RecordedGame
from filmroom.plugin.knobs import FACULTIES, KnobSpec
from filmroom.plugin.options import GameOptions
from filmroom.plugin.replay_reader import ReplayReport
from filmroom.plugin.setup import GameSetup
from filmroom.wire.experiments import ExperimentJob
from filmroom.wire.jobs import EpisodeJob, PolicyBuild, SeatJob


class CrewriftEngine:
    """Every kind of engine in `filmroom.plugin`, whose protocols document the methods."""

    versions = tuple(engine.name for engine in ENGINES)
    ready_message = b"\x85"
    ticks_per_second = 24
    faculties: tuple[str, ...] = FACULTIES
    # From `python -m benchmarks.what_if`.
    fork_accuracy = (
        "At 300 moments of the starter lab's games, such chances were too high by 1 point on "
        "average (±5). Stand-ins typically moved one by 22 points, and were too high by 8 (±5)."
    )
    ceiling = ("crew", "vote")
    scores_of_a_win: Mapping[str, float] = MappingProxyType({"crew": 1, "imposter": 3})
    early_metrics: Mapping[str, tuple[str, ...]] = MappingProxyType(
        {"crew": ("vote_net", "task_rate"), "imposter": ("kills", "imposter_ejection_rate")}
    )

    def __init__(self, options: GameOptions, setup: GameSetup) -> None:
        self._options, self._setup = options, setup

    def house_of(self, engine: str) -> dict[str, PolicyBuild]:
        return house_builds(engine_of(engine)) | self._options.bundled_players()

    def engine_version(self, engine: str, delay_ticks: tuple[int, int] | None) -> str:
        return replace(engine_of(engine), delay_ticks=delay_ticks or (0, 0)).version

    def knobs(self, source: str, filename: str) -> dict[str, KnobSpec]:
        return self.folder_knobs(PolicyBuild(source=source), filename)

    def folder_knobs(self, build: PolicyBuild, filename: str) -> dict[str, KnobSpec]:
        from filmroom.games.crewrift.play.loading import declared_knobs

        return declared_knobs(build, filename)

    def export(self, build: PolicyBuild, name: str, out: Path) -> None:
        from filmroom.games.crewrift.export.folder import write_player

        write_player(build, name, out)

    def warm_up(self, config: Mapping[str, Any]) -> None:
        from filmroom.games.crewrift.play.match import warm_up

        warm_up(config)

    def play(self, job: EpisodeJob, caller: PolicyCaller) -> PlayedEpisode:
        return self.play_connected(job, caller, {})

    def play_connected(
        self, job: EpisodeJob, caller: PolicyCaller, connections: Mapping[int, PlayerConnection]
    ) -> PlayedEpisode:
        from filmroom.games.crewrift.play.match import play_episode

        engine = engine_of(job.version or NEWEST.name)
        if isinstance(job, ExperimentJob):
            from filmroom.games.crewrift.play.experiment import play_experiment

            return play_experiment(job, engine, caller, connections)
        return play_episode(job, engine, caller, connections)

    def recorded_game(self, replay: bytes) -> RecordedGame:
        from filmroom.games.crewrift.play.recorded_game import CrewriftRecording

        return CrewriftRecording(replay)

    def longest_delay(self, version: str | None) -> int:
        return engine_of(version or NEWEST.name).delay_ticks[1]

    def check_job(self, config: Mapping[str, Any], seat: SeatJob) -> EpisodeJob:
        from filmroom.games.crewrift.play.check_game import check_job

        return check_job(self._setup, config, seat)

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
