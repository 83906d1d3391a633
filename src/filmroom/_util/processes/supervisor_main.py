"""The helper process of a `Supervisor`. It ends all of its programs when its own input closes.

A process that is killed cannot clean up, but its sockets close. So this is a separate process, in
a session of its own. It runs as a script and imports only the standard library, to start quickly.

Requests come as JSON lines: a `name` with the fields of an `Invocation` starts a program,
`{stop: name}` ends one, and `{stop: null}` ends all. Reports go out the same way: `{name, pid}`,
`{name, error}`, `{name, code, at}`, and `{all_stopped: true}`.
"""

import ctypes
import json
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

_GRACE_SECONDS = 3.0  # after SIGTERM, which `docker run` passes on to its container
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_prctl = getattr(ctypes.CDLL(None), "prctl", lambda *_: 0)  # Linux alone has it


class _Programs:
    def __init__(self) -> None:
        self._started: dict[str, subprocess.Popen[bytes]] = {}
        self._running: dict[int, str] = {}
        self._groups: set[int] = set()

    def handle(self, line: bytes) -> None:
        request = json.loads(line)
        if "stop" not in request:
            self._start(**request)
        elif request["stop"] is None:
            self.end_all()
            _report(all_stopped=True)
        elif request["stop"] in self._started:
            self._end({self._started[request["stop"]].pid} & self._groups)

    def _start(
        self,
        name: str,
        argv: list[str],
        log: str,
        env: dict[str, str],
        cwd: str | None,
        stdin: str | None,
        error_log: str | None,
        descriptors: list[int],
    ) -> None:
        try:
            with (
                Path(stdin or os.devnull).open("rb") as given,
                Path(log).open("ab") as output,
                Path(error_log or log).open("ab") as error_output,
            ):
                process = subprocess.Popen(
                    argv,
                    env=env,
                    cwd=cwd,
                    stdin=given,
                    stdout=output,
                    stderr=error_output,
                    pass_fds=descriptors,
                    start_new_session=True,
                    preexec_fn=lambda: _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL),
                )
        except OSError as error:
            _report(name=name, error=f"{error.filename or argv[0]}: {error.strerror}")
        except ValueError as error:  # such as a null byte in an argument
            _report(name=name, error=f"{argv[0]}: {error}")
        else:
            self._started[name], self._running[process.pid] = process, name
            self._groups.add(process.pid)
            _report(name=name, pid=process.pid)

    def reap(self) -> None:
        """Collects what has ended, orphans that were adopted included."""
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if name := self._running.pop(ended[0], None):
                    code = self._started[name].returncode = os.waitstatus_to_exitcode(ended[1])
                    _report(name=name, code=code, at=time.time())
        # The id of an empty group may be reused by an unrelated process.
        self._groups = {group for group in self._groups if _signal(-group, 0)}

    def _end(self, groups: set[int]) -> None:
        for number in (signal.SIGTERM, signal.SIGKILL):
            for group in groups & self._groups:
                _signal(-group, number)
                _signal(-group, signal.SIGCONT)
            deadline = time.monotonic() + _GRACE_SECONDS
            while groups & self._groups and time.monotonic() < deadline:
                time.sleep(0.01)
                self.reap()

    def end_all(self) -> None:
        self._end(set(self._groups))
        deadline = time.monotonic() + _GRACE_SECONDS
        while (orphans := _children()) and time.monotonic() < deadline:
            for pid in orphans:
                _signal(pid, signal.SIGKILL)
            time.sleep(0.01)
            self.reap()


def _children() -> list[int]:
    """This process's children. On Linux it adopts any descendant whose parent has ended."""
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except (ChildProcessError, AttributeError):
        return []
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, IndexError):
            if int(stat.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(stat.parent.name))
    return found


def _signal(target: int, number: int) -> bool:
    try:
        os.kill(target, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def _report(**facts: object) -> None:
    with suppress(OSError):  # the parent is gone
        os.write(1, json.dumps(facts).encode() + b"\n")


def _serve(programs: _Programs) -> None:
    signals, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *_: None)
    unread = b""
    while True:
        ready = select.select([0, signals], [], [])[0]
        if signals in ready and set(os.read(signals, 4096)) - {signal.SIGCHLD}:
            return
        programs.reap()
        if 0 in ready:
            try:
                received = os.read(0, 2**16)
            except ConnectionResetError:  # a socket that was closed with reports unread
                return
            if not received:
                return
            *lines, unread = (unread + received).split(b"\n")
            for line in lines:
                programs.handle(line)


if __name__ == "__main__":
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    supervised = _Programs()
    try:
        _serve(supervised)
    finally:
        supervised.end_all()
        for scratch in sys.argv[1:]:
            shutil.rmtree(scratch, ignore_errors=True)  # noqa: TID251 - it imports no filmroom
