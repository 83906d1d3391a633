"""A game's built-in engine: an optional part that plays episodes inside filmroom's workers."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar, runtime_checkable

from filmroom.errors import InputError
from filmroom.plugin.knobs import KnobSpec
from filmroom.plugin.replay_reader import ReplayReport
from filmroom.wire.jobs import EpisodeJob, PolicyBuild, SeatJob

_T = TypeVar("_T")


@dataclass(frozen=True)
class PlayedEpisode:
    """The evidence of a game played on a built-in engine.

    Attributes:
        log_endings: By slot, what follows the policy's own output in its log.
        artifacts: By slot, the zip of each traced seat.
        findings: Of an `ExperimentJob`.
    """

    results: dict[str, Any]
    replay: bytes
    game_log: str
    log_endings: dict[int, str]
    artifacts: dict[int, bytes]
    findings: dict[str, Any] | None = None


class PolicyCaller(Protocol):
    """Calls a policy's code for an engine, so that an error or a hang faults only that seat."""

    @property
    def faults(self) -> Mapping[int, str]:
        """Why each faulted seat was faulted, by slot."""
        ...

    def call(self, slot: int, action: Callable[..., _T], *arguments: Any) -> _T | None:
        """Runs a seat's code. If that raises or hangs, or did before, the answer is None."""
        ...


class PlayerConnection(Protocol):
    """The socket of a process policy that plays on a built-in engine."""

    @property
    def is_closed(self) -> bool:
        """Whether the player has failed or left. It is then sent nothing, and sends nothing."""
        ...

    def send(self, frame: bytes) -> None:
        """Sends a tick's frame, without waiting, so that several players can think at once."""
        ...

    def receive(self) -> list[bytes]:
        """Waits until the player has finished with the frame, and gives the messages it sent."""
        ...

    def fail(self, reason: str) -> None:
        """Ends the player for what it did. The reason is a sentence without its subject."""
        ...

    def allow_leaving(self) -> None:
        """Says that the result is settled, so that a player may hang up without having failed."""
        ...


class Engine(Protocol):
    """Plays episodes of policies that are written in Python."""

    def knobs(self, source: str, filename: str) -> dict[str, KnobSpec]:
        """Loads a policy's source, and returns the knobs that it declares."""
        ...

    def warm_up(self, config: Mapping[str, Any]) -> None:
        """Does any slow preparation for playing under this config, such as compiling."""
        ...

    def play(self, job: EpisodeJob, caller: PolicyCaller, /) -> PlayedEpisode:
        """Plays an episode. Equal jobs must give equal bytes."""
        ...


@runtime_checkable
class VersionedEngine(Engine, Protocol):
    """An engine with declared versions.

    Attributes:
        versions: Their names, the oldest first. Each stays playable.
    """

    versions: tuple[str, ...]

    def engine_version(self, engine: str, delay_ticks: tuple[int, int] | None) -> str:
        """The `version` of a job that is played on that engine, with inputs that late."""
        ...

    def house_of(self, engine: str) -> dict[str, PolicyBuild]:
        """The house policies that came with that engine."""
        ...


@runtime_checkable
class FolderEngine(Engine, Protocol):
    """An engine that also plays policies which are folders, and so have `build.folder`."""

    def folder_knobs(self, build: PolicyBuild, filename: str) -> dict[str, KnobSpec]:
        """Like `knobs`. `filename` names the folder in errors."""
        ...


@runtime_checkable
class ProcessEngine(Engine, Protocol):
    """An engine that also seats policies which run as processes of their own.

    Attributes:
        ready_message: With which a player may say that it has finished with a frame.
        ticks_per_second: The speed of the real game, at which paced players play.
        early_metrics: By role, metrics that lead to wins and show a change in fewer games.
    """

    ready_message: bytes
    ticks_per_second: int
    early_metrics: Mapping[str, tuple[str, ...]]

    def check_job(self, config: Mapping[str, Any], seat: SeatJob) -> EpisodeJob:
        """A game with this policy in seat 0, which gives it the chance to show that it works."""
        ...

    def check_play(self, replay: bytes) -> dict[str, str]:
        """What seat 0 failed to do in such a game: by kind, a sentence without its subject."""
        ...

    def warm_up_frames(self, config: Mapping[str, Any]) -> None:
        """Like `warm_up`, for what only process policies need."""
        ...

    def frames(self, replay: bytes, slot: int) -> tuple[ReplayReport, Iterator[bytes]]:
        """The frames that a seat was sent, as far as the replay is verified."""
        ...

    def play_connected(
        self, job: EpisodeJob, caller: PolicyCaller, connections: Mapping[int, PlayerConnection]
    ) -> PlayedEpisode:
        """Like `play`, with a connection for each seat whose policy is a process."""
        ...


def needs_policy_file(game: str, filename: str) -> InputError:
    """The error for a Python file that is given as a policy of a game with no engine."""
    file = Path(filename).name
    return InputError(
        f"A policy for {game} runs as a process. Add a .toml file in its place, beside "
        f'it, with command = "{{python}} {file}" and files = ["{file}"].'
    )
