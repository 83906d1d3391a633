"""A process of the pool: runs jobs from its parent until the connection closes."""

import atexit
import faulthandler
import fcntl
import gc
import logging
import os
import pickle
import resource
import select
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from filmroom.executors.child import restore_python_path
from filmroom.executors.protocol import Failure

_MOST_BYTES = 2 * 2**30
_MEMORY = Path("/proc/self/statm")


class _ToParent(logging.Handler):
    def __init__(self, connection: Connection) -> None:
        super().__init__(logging.WARNING)
        self._connection = connection

    def emit(self, record: logging.LogRecord) -> None:
        self._connection.send(record.getMessage())


def _is_low_on_memory() -> bool:
    """Whether this process holds more than 2 GiB, or half of what it is allowed."""
    if not _MEMORY.exists():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > _MOST_BYTES  # bytes, on macOS
    mapped, resident, *_, data, _ = (
        int(n) * resource.getpagesize() for n in _MEMORY.read_text().split()
    )
    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    near = (0 < limit < 2 * used for limit, used in zip(limits, (mapped, data), strict=True))
    return resident > _MOST_BYTES or any(near)


def serve(connection: Connection) -> None:
    """Answers each job with its result, and whether this process should be replaced."""
    logging.getLogger("filmroom").addHandler(_ToParent(connection))
    with suppress(EOFError, OSError):
        while True:
            request = connection.recv_bytes()
            try:
                function, job = pickle.loads(request)
                answer = pickle.dumps((function(job), _is_low_on_memory()))
            except Exception as error:
                answer = pickle.dumps((Failure.of(error), _is_low_on_memory()))
            connection.send_bytes(answer)


def die_with_parent(lifeline: int) -> None:
    """Has the system end this process when the pipe closes, even inside compiled code."""
    fatal_by_default = sys.platform == "linux"
    signal.signal(signal.SIGIO, signal.SIG_DFL if fatal_by_default else lambda *_: os._exit(1))
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    poller = select.poll()
    poller.register(lifeline, select.POLLIN)
    if poller.poll(0):  # it closed before the request above
        sys.exit(1)


if __name__ == "__main__":
    gc.set_threshold(50_000)  # the default spends about 4% of an episode's time on collection
    connection, lifeline = map(int, sys.argv[1:])
    for descriptor in (connection, lifeline):
        os.set_inheritable(descriptor, False)
    die_with_parent(lifeline)
    faulthandler.enable()
    restore_python_path()
    serve(Connection(connection))
    atexit._run_exitfuncs()
    os._exit(0)  # the rest of Python's shutdown would only keep the parent waiting
