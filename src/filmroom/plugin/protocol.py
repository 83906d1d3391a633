"""What every game plug-in provides. Only a plug-in knows a game's rules."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from filmroom.errors import InputError
from filmroom.plugin.engine import Engine
from filmroom.plugin.replay_reader import ReplayReader
from filmroom.plugin.setup import GameSetup
from filmroom.plugin.viewer import Viewer

if TYPE_CHECKING:
    import pyarrow as pa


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


class Game(Protocol):
    """A game plug-in: a class under the entry point group `filmroom.games`.

    The class takes `GameOptions`. Its instances must pickle, and be cheap to make, so it imports
    heavy libraries only when a method or a part is used. Methods raise `InputError` for input that
    they cannot use. `GenericGame` is the easiest base, and `check_game` tests a plug-in.

    Attributes:
        roles: Empty if the game has none.
    """

    name: str
    roles: tuple[str, ...]

    def role_named(self, word: str) -> str:
        """The role that a person means by a word, however it is spelt."""
        ...

    def schemas(self) -> Mapping[str, "pa.Schema"]:
        """The game's tables, and the columns that it adds to `episodes` and `seats`."""
        ...

    def reconstruct(self, evidence: EpisodeEvidence) -> Reconstruction:
        """Turns an episode's files into rows: what happened, and what its policies logged."""
        ...

    def judge_seats(self, seats: list[dict[str, Any]]) -> Reconstruction:
        """Like `reconstruct`, from one episode's rows in a table of seats that a user imports."""
        ...

    def replay_digest(self, replay: bytes) -> str:
        """A hash of a replay's content, however it is compressed."""
        ...

    def metric_folder(self) -> Path:
        """The folder of the game's metric definitions, one SQL file each."""
        ...

    @property
    def setup(self) -> GameSetup:
        """How its episodes are configured, seated and started."""
        ...

    @property
    def engine(self) -> Engine | None:
        """Its built-in engine. Without one, the game runs as processes."""
        ...

    @property
    def replay_reader(self) -> ReplayReader | None:
        """What re-simulates its replays. Without one, an episode is read from its other files."""
        ...

    @property
    def analysis(self) -> object | None:
        """An object that implements any of the protocols in `filmroom.games.analysis`."""
        ...

    @property
    def viewer(self) -> Viewer | None:
        """Its replay viewer."""
        ...


def missing_part(game: Game, what: str) -> InputError:
    """The error for a command that needs an optional part which the game's plug-in lacks."""
    return InputError(
        f"filmroom has no {what} for the game {game.name}, whose rules it does not know. "
        "`filmroom survey`, `compare`, `patterns`, `sql` and `report` work in any game."
    )


def engine_of(game: Game) -> Engine:
    """The game's built-in engine, or an `InputError` if it has none."""
    if (engine := game.engine) is None:
        raise InputError(f"{game.name} has no built-in engine.")
    return engine
