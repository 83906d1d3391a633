"""The players that one worker keeps started between games, and what it has learnt of each."""

import atexit
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from filmroom._util.files import digest_of
from filmroom._util.processes import Supervisor
from filmroom.runners.lockstep.player import PlayerProcess, new_scratch_folder
from filmroom.runners.lockstep.settings import PlayerSettings
from filmroom.wire.jobs import SeatJob

_MOST_IDLE = 8  # a league player holds about 75 MB


@dataclass
class ObservedBehaviour:
    """How one policy version has behaved in its games on this worker.

    Attributes:
        may_fork: False once a reused process has failed to connect to its next game.
        is_known: Whether it has played a whole game.
        sends_ready: Whether it tells the engine when it has finished with a frame.
        answers_late: Whether it has answered a frame after the game had moved on.
    """

    may_fork: bool = True
    is_known: bool = False
    sends_ready: bool = False
    answers_late: bool = False


class StartedPlayers:
    """Gives a seat a process that is already started, if there is one of the very same build."""

    def __init__(self) -> None:
        self._idle: list[tuple[str, PlayerProcess]] = []
        self._observed = defaultdict[str, ObservedBehaviour](ObservedBehaviour)
        self._cache_folder: Path | None = None
        self._cleanup = ExitStack()

    def observed(self, seat: SeatJob) -> ObservedBehaviour:
        return self._observed[_key(seat)]

    def take(self, seat: SeatJob, settings: PlayerSettings) -> PlayerProcess:
        key, may_fork = _key(seat), self.observed(seat).may_fork
        for entry in self._idle if may_fork and not settings.is_check else ():
            if entry[0] == key:
                self._idle.remove(entry)
                return entry[1]
        folder = None
        if seat.build.program and seat.build.program.cache:
            if self._cache_folder is None:
                self._cache_folder = new_scratch_folder()
                # It runs nothing. It deletes the folder even if this process is killed.
                self._cleanup.enter_context(Supervisor(self._cache_folder))
            (folder := self._cache_folder / key).mkdir(exist_ok=True)
        return PlayerProcess(seat, settings, folder, may_fork)

    def release(self, seat: SeatJob, process: PlayerProcess, keep: bool) -> None:
        if keep:
            self._idle.append((_key(seat), process))
        else:
            process.close()
        while len(self._idle) > _MOST_IDLE:
            self._idle.pop(0)[1].close()

    def close(self) -> None:
        while self._idle:
            self._idle.pop()[1].close()
        self._cleanup.close()
        self._cache_folder = None
        self._observed.clear()


@cache
def started_players() -> StartedPlayers:
    """Returns this worker's started players."""
    players = StartedPlayers()
    atexit.register(players.close)
    return players


def _key(seat: SeatJob) -> str:
    return digest_of([seat.build.code_digest, seat.build.knobs_for(seat.salt)])
