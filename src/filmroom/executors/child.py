"""A process that runs one of filmroom's modules and talks to its parent over a connection.

Other people's programs need a `Supervisor`. These modules end themselves when the parent dies,
which lets Ray shut down in order, and a worker's own supervisors finish their cleaning up.
"""

import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing.connection import Pipe

_USERS_PATH = "FILMROOM_USERS_PYTHONPATH"
_LAST_BYTES = 2**13


def restore_python_path() -> None:
    """In a child, undoes the `PYTHONPATH` that started it, which would break any other Python."""
    if users := os.environ.pop(_USERS_PATH, ""):
        os.environ["PYTHONPATH"] = users
    else:
        os.environ.pop("PYTHONPATH", None)


class Child:
    """Starts `python -m module CONNECTION LIFELINE`, with those two file descriptors open.

    Nothing is written to the lifeline. It closes when the parent ends, however that happens.
    """

    def __init__(self, module: str, environment: Mapping[str, str]) -> None:
        self.connection, theirs = Pipe()
        self._stderr = tempfile.TemporaryFile("a+b")  # noqa: SIM115, closed by `end`
        self.stderr_tail = ""
        lifeline, self._lifeline = Pipe(duplex=False)
        with theirs, lifeline:
            descriptors = [theirs.fileno(), lifeline.fileno()]
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, *map(str, descriptors)],
                env={
                    **os.environ,
                    **environment,
                    _USERS_PATH: os.environ.get(_USERS_PATH, os.environ.get("PYTHONPATH", "")),
                    "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
                },
                pass_fds=descriptors,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._stderr,
                start_new_session=True,  # Ctrl-C is for the parent to handle
            )

    def fileno(self) -> int:
        return self.connection.fileno()

    def clear_stderr(self) -> None:
        self._stderr.truncate(0)

    def disconnect(self) -> None:
        # Closing alone would not reach the child while another thread is reading.
        with suppress(OSError), socket.socket(fileno=os.dup(self.fileno())) as line:
            line.shutdown(socket.SHUT_RDWR)

    def end(self, grace_seconds: float = 0) -> int:
        """Disconnects, kills the process after the grace period, and returns its exit code.

        `stderr_tail` is then the end of what it wrote to its stderr.
        """
        self.disconnect()
        self.connection.close()
        try:
            return self.process.wait(grace_seconds)
        except subprocess.TimeoutExpired:
            self.process.kill()
            return self.process.wait()
        finally:
            self._lifeline.close()
            if not self._stderr.closed:
                with self._stderr as written:
                    written.seek(max(written.seek(0, os.SEEK_END) - _LAST_BYTES, 0))
                    self.stderr_tail = written.read().decode(errors="replace")
