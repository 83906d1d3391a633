"""A process policy's process, which may play one game after another."""

import json
import os
import re
import site
import socket
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from filmroom._util.processes import Invocation, Supervisor
from filmroom.plugin.streams import filled
from filmroom.runners.lockstep.settings import PlayerSettings
from filmroom.runners.process.network import reserved_port
from filmroom.wire.jobs import SeatJob
from filmroom.wire.snapshots import restore_snapshot

_PLAYER = "player"
_LAUNCHER = Path(__file__).with_name("launcher.py")
_PYTHON = re.compile(r"python[\d.]*")
_PYTHON_FLAG = re.compile(r"-[uBOsEq]+")
# Without these, the player's interpreter may not be found or may not start.
_ALWAYS_INHERITED = ("PATH", "LD_LIBRARY_PATH")
_REPEATABLE = {
    "LANG": "C.UTF-8",
    "PYTHONUNBUFFERED": "1",
    "PYTHONHASHSEED": "0",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
}


def new_scratch_folder() -> Path:
    """Makes a temporary folder, for a `Supervisor` to delete."""
    return Path(tempfile.mkdtemp(prefix="filmroom-player-")).resolve()


class PlayerProcess:
    """A player in its own copy of its files, with a minimal environment.

    Attributes:
        exit_code: Of the process that plays the present game, once it has ended.
        cpu_seconds: What that process used, if it was a fork.
        start_error: Why the command could not be run.
        is_paused: Whether its start-up is done and kept, so that it can play further games.
        games: How many it has begun.
    """

    def __init__(
        self, seat: SeatJob, settings: PlayerSettings, cache_folder: Path | None, may_fork: bool
    ) -> None:
        self._seat, self._settings = seat, settings
        self._options = {"cache_folder": str(cache_folder), "fork": may_fork}
        self._cleanup = ExitStack()
        self._control, self._their_control = map(self._cleanup.enter_context, socket.socketpair())
        folder = new_scratch_folder()
        self._supervisor = Supervisor(folder, [self._their_control.fileno()])
        self._cleanup.enter_context(self._supervisor)
        self.log, self.artifact = folder / "log", folder / "artifact.zip"
        self.slow_calls, self._disk = folder / "slow-calls", folder / "disk"
        self.exit_code: int | None = None
        self.cpu_seconds: float | None = None
        self.start_error: str | None = None
        self.is_paused, self.games = False, 0
        self._is_used_up = False
        self._unread = b""

    def begin_game(self, variables: Mapping[str, str]) -> None:
        """Starts the player on a game, with the variables that say which."""
        self._variables, self.exit_code, self.cpu_seconds = dict(variables), None, None
        self.games += 1
        if self.is_paused:
            os.truncate(self.log, self._log_size_at_pause)
            self.artifact.unlink(missing_ok=True)
            self._send_variables()
        else:
            self._start()

    def _start(self) -> None:
        build, salt = self._seat.build, self._seat.salt
        assert build.program
        source, home, temporary = (self._disk / name for name in ("player", "home", "tmp"))
        restore_snapshot(build.files(salt), source)
        home.mkdir()
        temporary.mkdir()
        places = {"python": sys.executable, "game": self._settings.game_folder, "episode": home}
        if startup := build.program.startup:
            places["port"] = str(self._cleanup.enter_context(reserved_port(startup.port)))
        inherited = (*_ALWAYS_INHERITED, *(build.program.inherit or ()))
        environment = (
            _REPEATABLE
            | {"HOME": str(home), "TMPDIR": str(temporary), "PWD": str(source)}
            | {"PYTHONUSERBASE": site.getuserbase()}  # `pip install --user` is found through HOME
            | {name: os.environ[name] for name in inherited if name in os.environ}
            | {name: filled(value, places) for name, value in build.variables(salt).items()}
            | self._variables
        )
        argv = self._launched([filled(word, places) for word in build.program.command])
        shared = [self._their_control.fileno()] if str(_LAUNCHER) in argv else []
        invocation = Invocation(argv, self.log, environment, source, descriptors=shared)
        self._supervisor.start(_PLAYER, invocation)

    def _launched(self, argv: list[str]) -> list[str]:
        """The command, through the launcher if it is `python -m MODULE` or `python FILE.py`."""
        at = next((n for n in range(1, len(argv)) if not _PYTHON_FLAG.fullmatch(argv[n])), 0)
        is_module = argv[at] == "-m" and at + 1 < len(argv)
        if not (_PYTHON.fullmatch(Path(argv[0]).name) and (is_module or argv[at].endswith(".py"))):
            return argv
        program = self._seat.build.program
        options = self._options | {
            "control": self._their_control.fileno(),
            "per_game": list(self._variables),
            "cache": (program and program.cache) or [],
            "slow_calls": str(self.slow_calls) if self._settings.is_check else "",
        }
        return [*argv[:at], str(_LAUNCHER), json.dumps(options), *argv[at:]]

    def poll(self) -> None:
        """Brings the attributes up to date with the process."""
        for report in self._launcher_reports():
            if "code" in report:
                self.exit_code, self.cpu_seconds = report["code"], report["cpu_seconds"]
                self._is_used_up |= report["left_children"]
            else:
                self.is_paused = True
                self._log_size_at_pause, self._files_at_pause = self.log_size(), self._files()
                self._send_variables()
        supervisor = self._supervisor
        supervisor.poll()
        if supervisor.codes or supervisor.errors:
            self._is_used_up, self.start_error = True, supervisor.errors.get(_PLAYER)
            if self.exit_code is None:
                self.exit_code = supervisor.codes.get(_PLAYER, 1)

    def _launcher_reports(self) -> Iterator[dict[str, Any]]:
        with suppress(BlockingIOError, ConnectionError):
            self._unread += self._control.recv(2**16, socket.MSG_DONTWAIT)
        *whole, self._unread = self._unread.split(b"\n")
        return map(json.loads, whole)

    def _send_variables(self) -> None:
        with suppress(ConnectionError):  # the loss shows as a player that never connects
            self._control.sendall(json.dumps(self._variables).encode() + b"\n")

    def log_size(self) -> int:
        return self.log.stat().st_size if self.log.exists() else 0

    def can_play_again(self) -> bool:
        """Whether its game ended cleanly, and left no process or file to affect the next."""
        self.poll()
        ended_well = self.is_paused and self.exit_code == 0 and not self._is_used_up
        return ended_well and self._files() == self._files_at_pause

    def _files(self) -> set[tuple[Path, int]]:
        found = (path for path in self._disk.rglob("*") if "__pycache__" not in path.parts)
        return {(path, 0 if path.is_dir() else path.lstat().st_mtime_ns) for path in found}

    def stop(self) -> None:
        """Ends the player and all that it started, and keeps its files."""
        self.poll()
        self._is_used_up, self.exit_code = True, 1 if self.exit_code is None else self.exit_code
        self._supervisor.stop_all()

    def close(self) -> None:
        self._cleanup.close()
