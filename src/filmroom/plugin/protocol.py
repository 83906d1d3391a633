"""What the rest of filmroom may ask of a game. Nothing outside `games` knows any rules."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar, runtime_checkable

from filmroom.wire.jobs import EpisodeJob, KnobValue, PolicyBuild, SeatJob

if TYPE_CHECKING:
    import pyarrow as pa

    from filmroom.plugin.options import GameLaunch

_T = TypeVar("_T")
ReplayStatus = Literal["verified", "diverged", "truncated", "unreadable"]


@dataclass(frozen=True)
class ReplayReport:
    """How far re-simulation confirms a replay.

    Attributes:
        ticks: How many recorded hashes matched.
        diverged_at: The tick of the first hash that did not.
        final_hash: The last hash that matched, as 16 hex digits.
        results: The game's `results.json`, recomputed. None unless the replay is verified.
        detail: What went wrong, or what had to be recovered.
    """

    status: ReplayStatus
    ticks: int = 0
    diverged_at: int | None = None
    final_hash: str | None = None
    results: dict[str, Any] | None = None
    detail: str | None = None


@dataclass(frozen=True)
class EpisodeEvidence:
    """What is known about one episode. Any part may be missing. Logs and artifacts are by slot."""

    replay: bytes | None = None
    results: Mapping[str, Any] | None = None
    config: Mapping[str, Any] | None = None
    logs: Mapping[int, Path] = field(default_factory=dict)
    artifacts: Mapping[int, Path] = field(default_factory=dict)
    events: bytes | None = None


@dataclass
class Reconstruction:
    """A game's reading of one episode.

    Attributes:
        episode: Values for columns of the `episodes` table. Those left out are null.
        seats: Likewise for `seats`, one per slot.
        tables: Rows for the game's other tables, without their `episode_id`.
        warnings: What could not be read, or did not add up.
    """

    episode: dict[str, Any]
    seats: list[dict[str, Any]]
    tables: dict[str, "pa.Table"] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class KnobSpec:
    """A setting that a policy declares, with the values that may be tried.

    Attributes:
        role: The only role that it affects, or None for any.
        choices: The allowed values; empty for a number from `low` to `high`.
    """

    default: KnobValue
    about: str
    role: str | None = None
    low: float | None = None
    high: float | None = None
    choices: tuple[KnobValue, ...] = ()

    @property
    def range(self) -> str:
        """The allowed values, in words."""
        if self.choices:
            return "one of " + ", ".join(json.dumps(choice) for choice in self.choices)
        whole = "whole " * isinstance(self.default, int)
        return f"a {whole}number from {self.low} to {self.high}"

    def allows(self, value: KnobValue) -> bool:
        if isinstance(value, bool) != isinstance(self.default, bool):
            return False
        if self.choices or isinstance(value, str) or self.low is None or self.high is None:
            return value in self.choices
        return self.low <= value <= self.high and isinstance(value, int | type(self.default))


@dataclass(frozen=True)
class PlayedEpisode:
    """The evidence of a game played on a built-in engine.

    Attributes:
        log_endings: By slot, what follows the policy's own output in its log.
        artifacts: By slot, the zip of each traced seat.
    """

    results: dict[str, Any]
    replay: bytes
    game_log: str
    log_endings: dict[int, str]
    artifacts: dict[int, bytes]


class PolicyCaller(Protocol):
    """Keeps one policy's failure from spreading. An engine makes every call into one through it."""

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


@runtime_checkable
class VersionedEngine(Protocol):
    """Optional for a `Game`: its built-in engine has declared versions.

    Attributes:
        engines: Their names, the oldest first. Each stays playable.
    """

    engines: tuple[str, ...]

    def engine_version(self, engine: str, delay_ticks: tuple[int, int] | None) -> str:
        """The `version` of a job that is played on that engine, with inputs that late."""
        ...

    def house_of(self, engine: str) -> dict[str, PolicyBuild]:
        """The house policies that came with that engine."""
        ...


@runtime_checkable
class ProcessEngine(Protocol):
    """Optional for a `Game`: its built-in engine also seats process policies.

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


class Game(Protocol):
    """A game plug-in, found under the entry point group `filmroom.games`.

    The entry point is a class that takes `GameOptions`. Making one must be cheap: it imports what
    it needs when a method is called. It must pickle. Methods raise `InputError` for input that
    they cannot use. `GenericGame` is the easiest base, and `check_game` tests the contract.

    Attributes:
        roles: Empty if the game declares none.
        varied: The values of config keys that an eval draws afresh for each block.
    """

    name: str
    roles: tuple[str, ...]
    varied: Mapping[str, list[Any]]

    @property
    def takes_seed(self) -> bool:
        """Whether its config has a `seed`, which a hosted batch may override."""
        ...

    @property
    def version(self) -> str:
        """The version of what plays it. It changes when equal jobs would play differently."""
        ...

    def launch(self) -> "GameLaunch | None":
        """How the game runs as processes, or None to play it on the built-in engine."""
        ...

    def role_named(self, word: str) -> str:
        """The role that a person means by a word, however it is spelt."""
        ...

    def is_replay(self, start: bytes) -> bool:
        """Whether a file that starts with these bytes is one of this game's replays."""
        ...

    def replay_digest(self, replay: bytes) -> str:
        """A hash of a replay's content, however it is compressed."""
        ...

    def verify(self, replay: bytes) -> ReplayReport:
        """Re-simulates a replay against its own hashes."""
        ...

    def expand(
        self, replay: bytes, snapshot_every: int, extra_rows: bool
    ) -> tuple[ReplayReport, Iterator[dict[str, Any]]]:
        """The rows of the game's own event stream, as far as they are verified."""
        ...

    def schemas(self) -> Mapping[str, "pa.Schema"]:
        """The game's tables, and the columns that it adds to `episodes` and `seats`."""
        ...

    def reconstruct(self, evidence: EpisodeEvidence) -> Reconstruction:
        """Works out what happened in an episode, and what its policies believed."""
        ...

    def judge_seats(self, seats: list[dict[str, Any]]) -> Reconstruction:
        """The same from one episode's rows of a seat table, with roles as people spell them."""
        ...

    def metric_folder(self) -> Path:
        """The folder of the game's metric definitions, one SQL file each."""
        ...

    def variants(self, map_name: str | None) -> dict[str, dict[str, Any]]:
        """Game configs by name, the default first, on that map or the default one."""
        ...

    def config_digest(self, config: Mapping[str, Any]) -> str:
        """The `config_digest` that episodes played here under this config will have."""
        ...

    def role_counts(self, config: Mapping[str, Any]) -> dict[str, int]:
        """Checks a config, and says how many seats have each role. With no roles, that is ""."""
        ...

    def pinned_roles(self, config: Mapping[str, Any]) -> list[str | None]:
        """The role that a config fixes for each seat, or None where the game deals it."""
        ...

    def pin_roles(self, config: Mapping[str, Any], roles: Sequence[str]) -> dict[str, Any]:
        """The config keys to replace so that the seats have these roles."""
        ...

    def starter_folder(self) -> Path | None:
        """The files of a new lab, or None to have them written from the manifest."""
        ...

    def house_policies(self) -> dict[str, PolicyBuild]:
        """The opponents that come with the game, by name."""
        ...

    def knobs(self, source: str, filename: str) -> dict[str, KnobSpec]:
        """Loads a policy's source, and lists what it declares."""
        ...

    def warm_up(self, config: Mapping[str, Any]) -> None:
        """Does any slow preparation for playing under this config, so that `play` need not."""
        ...

    def play(self, job: EpisodeJob, caller: PolicyCaller) -> PlayedEpisode:
        """Plays an episode on the built-in engine. Equal jobs give equal bytes."""
        ...
