"""Recording an episode that has no result, in the form that Coworld's platform uses."""

import json
import re
from pathlib import Path

from filmroom.errors import FilmroomError
from filmroom.executors.protocol import Failure
from filmroom.wire.jobs import EpisodeOutcome
from filmroom.wire.layout import file_name

_FRAME = re.compile(r'Fatal Python error: |Timeout \(|  File ".*", line \d+ in ')


def stop_if_out_of_space(failure: Failure) -> None:
    """Raises `FilmroomError` for a full disk, so that the episode stays queued."""
    if failure.out_of_space:
        raise FilmroomError(
            f"An episode could not be saved ({failure.message}). Make room, and run this again."
        )


def keep_traceback(folder: Path, failure: Failure) -> None:
    """Adds a worker's traceback to the game's log, which everyone may read.

    For a process that died, only Python's frames are kept: a policy may have written the rest.
    """
    lines = failure.traceback.splitlines(keepends=True)
    if text := "".join(line for line in lines if not failure.lost or _FRAME.match(line)):
        (folder / "logs").mkdir(parents=True, exist_ok=True)
        with (folder / "logs" / "game.log").open("a", errors="replace") as log:
            log.write(text)


def record_failure(
    folder: Path, error_type: str, message: str, seat: int | None = None
) -> EpisodeOutcome:
    """Writes `error_info.json`, blaming a seat if one is given."""
    folder.mkdir(parents=True, exist_ok=True)
    info: dict[str, object] = {"error_type": error_type, "message": message}
    info |= {} if seat is None else {"failed_policy_index": seat}
    (folder / file_name("error_info")).write_text(json.dumps(info))
    return EpisodeOutcome(error_type=error_type, error=message, failed_policy_index=seat)
