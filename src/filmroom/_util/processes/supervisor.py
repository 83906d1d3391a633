"""Starting programs, waiting for them with a deadline, and ending all that they started."""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from filmroom.errors import FilmroomError

_MAIN = Path(__file__).with_name("supervisor_main.py")
_WAKE_SECONDS = 0.5  # Python handles a signal late if it lands on another thread


class Invocation(NamedTuple):
    """How to start one program.

    Attributes:
        argv: The program and its arguments. No shell reads them.
        log: The file that its output is added to.
        env: Its whole environment. By default it has this process's.
        cwd: The folder that it runs in. By default it is this process's.
        stdin: The file that it reads as its input. By default the input is empty.
        error_log: A separate file for its stderr. By default that also goes to `log`.
        descriptors: Those of the supervisor's shared file descriptors that it inherits.
    """

    argv: Sequence[str]
    log: Path
    env: dict[str, str] | None = None
    cwd: Path | None = None
    stdin: Path | None = None
    error_log: Path | None = None
    descriptors: Sequence[int] = ()


class StartError(FilmroomError):
    """A program could not be started. The message is `file: reason`."""


class Supervisor:
    """Runs programs by name, each in its own process group. Use it in a `with` block.

    They are the children of a small helper process, which ends them and their own children when
    the block ends, or when this process dies in any way. The attributes change only in `poll`,
    and in the methods that wait.

    Args:
        scratch: A folder to delete once they have all ended.
        shared_descriptors: The file descriptors that an `Invocation` may name.

    Attributes:
        pids: The process id of each program that has started.
        codes: The exit code of each that has ended, in that order. A signal's is negative.
        ended_at: When each ended, as `time.time()` gives it.
        errors: The reason for each that could not be started.
        is_stopping: Whether `stop_all` is still at work.
        is_gone: Whether the helper process has ended. Before `close`, it must have been killed.
    """

    def __init__(self, scratch: Path | None = None, shared_descriptors: Sequence[int] = ()) -> None:
        self.pids: dict[str, int] = {}
        self.codes: dict[str, int] = {}
        self.ended_at: dict[str, float] = {}
        self.errors: dict[str, str] = {}
        self.is_stopping = self.is_gone = False
        self._unread = b""
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._helper = subprocess.Popen(
                [sys.executable, "-I", "-S", _MAIN, *([scratch] if scratch else [])],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                pass_fds=shared_descriptors,
                start_new_session=True,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def fileno(self) -> int:
        """Returns a file descriptor that is readable when `poll` has something to read."""
        return self._socket.fileno()

    def start(self, name: str, invocation: Invocation) -> None:
        """Asks for a program to be started. It then shows in `pids` or in `errors`."""
        env = dict(os.environ) if invocation.env is None else invocation.env
        self._send(invocation._asdict() | {"name": name, "env": env})

    def stop(self, name: str) -> None:
        """Asks for a program's group to be ended: by SIGTERM, and 3 seconds later by SIGKILL."""
        self._send({"stop": name})

    def stop_all(self, *, wait: bool = True) -> None:
        """Ends every program as `stop` does. On Linux, that includes any that left its group."""
        self.is_stopping = not self.is_gone
        self._send({"stop": None})
        if wait:
            self._wait_until(lambda: not self.is_stopping)

    def wait(self, name: str, seconds: float = float("inf")) -> int | None:
        """Returns a program's exit code, or None if it is still running after that long.

        Raises:
            StartError: It could not be started.
            FilmroomError: The helper process was killed.
        """
        self._wait_until(lambda: name in self.codes or name in self.errors, seconds)
        if name in self.errors:
            raise StartError(self.errors[name])
        if name not in self.codes:
            self.require_alive()
        return self.codes.get(name)

    def require_alive(self) -> None:
        """Raises `FilmroomError` if the helper process was killed."""
        if self.is_gone:
            raise FilmroomError("filmroom's supervisor process was killed, so its programs ended.")

    def poll(self) -> None:
        """Brings the attributes up to date, without waiting."""
        while not self.is_gone:
            try:
                received = self._socket.recv(2**16, socket.MSG_DONTWAIT)
            except BlockingIOError:
                return
            except ConnectionError:
                received = b""
            *lines, self._unread = (self._unread + received).split(b"\n")
            for line in lines:
                self._note(json.loads(line))
            if not received:
                self.is_gone, self.is_stopping = True, False
                for name in self.pids.keys() - self.codes.keys():  # only if the helper was killed
                    with suppress(ProcessLookupError, PermissionError):
                        os.killpg(self.pids[name], signal.SIGKILL)

    def close(self) -> None:
        """Ends every program, deletes the scratch folder, and waits until that is done."""
        with self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_WR)
            self._wait_until(lambda: False)
        self._helper.wait()

    def _wait_until(self, is_done: Callable[[], bool], seconds: float = float("inf")) -> None:
        deadline = time.monotonic() + seconds
        self.poll()
        while not (is_done() or self.is_gone) and (left := deadline - time.monotonic()) > 0:
            readable = select.poll()
            readable.register(self, select.POLLIN)
            readable.poll(1000 * min(left, _WAKE_SECONDS))
            self.poll()

    def _note(self, report: dict[str, Any]) -> None:
        match report:
            case {"name": name, "pid": pid}:
                self.pids[name] = pid
            case {"name": name, "code": code, "at": at}:
                self.codes[name], self.ended_at[name] = code, at
            case {"name": name, "error": error}:
                self.errors[name] = error
            case {"all_stopped": True}:
                self.is_stopping = False

    def _send(self, request: dict[str, Any]) -> None:
        with suppress(ConnectionError):  # `poll` then finds that the helper is gone
            self._socket.sendall(json.dumps(request, default=os.fspath).encode() + b"\n")


def run_program(invocation: Invocation, seconds: float) -> int | None:
    """Runs one program, and then ends whatever it has left running.

    Returns:
        Its exit code, or None if it was stopped after that many seconds.

    Raises:
        StartError: It could not be started.
    """
    with Supervisor() as supervisor:
        supervisor.start("program", invocation)
        return supervisor.wait("program", seconds)


def describe_exit(code: int) -> str:
    """Returns how a process ended, such as "exited with code 1"."""
    if code >= 0:
        return f"exited with code {code}"
    return f"was killed by signal {-code} ({signal.strsignal(-code)})"
