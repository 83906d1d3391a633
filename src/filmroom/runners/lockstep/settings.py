"""How process policies are run on a built-in engine. Importing this starts nothing."""

from dataclasses import dataclass
from pathlib import Path

LATE_ANSWERS = (
    "answers while the game has moved on, as a player that thinks on another thread does. So it "
    "plays worse than in the league, and its games do not repeat. Set `paced = true` in its file."
)


@dataclass(frozen=True)
class PlayerSettings:
    """The players' time limits, which stretch with the machine's load so that it causes no fault.

    Attributes:
        start_seconds: The time to connect, and again to answer the first frame.
        answer_seconds: The time to answer any later frame.
        exit_seconds: The time to write its artifact and exit, once its socket is closed.
        game_folder: What `{game}` stands for in a command.
        is_check: Each game gets a new process, which is watched more closely. For `policy check`.
    """

    start_seconds: float = 60
    answer_seconds: float = 10
    exit_seconds: float = 15
    game_folder: Path = Path()
    is_check: bool = False
