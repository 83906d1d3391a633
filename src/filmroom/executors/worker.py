"""A process of the pool: runs jobs from its parent until the connection closes."""

import atexit
import fcntl
import os
import pickle
import select
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

from filmroom.executors.child import restore_python_path
from filmroom.executors.protocol import Failure


def serve(connection: Connection) -> None:
    with suppress(EOFError, OSError):
        while True:
            request = connection.recv_bytes()
            try:
                function, job = pickle.loads(request)
                answer = pickle.dumps(function(job))
            except Exception as error:
                answer = pickle.dumps(Failure.of(error))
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
    connection, lifeline = map(int, sys.argv[1:])
    for descriptor in (connection, lifeline):
        os.set_inheritable(descriptor, False)
    die_with_parent(lifeline)
    restore_python_path()
    serve(Connection(connection))
    atexit._run_exitfuncs()
    os._exit(0)  # the rest of Python's shutdown would only keep the parent waiting
