"""Ray's driver, as a child of `RayExecutor`. It shuts Ray down when the connection closes.

In: `(address, workers)` once, then `(job_id, request)`, where no request means "abandon it".
Out: the number of cores or why there are none, then `(job_id, answer)` as jobs end.
"""

import os
import pickle
import signal
import socket
import sys
import tempfile
import threading
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from filmroom._util.version import VERSION
from filmroom.errors import FilmroomError
from filmroom.executors import ray_task
from filmroom.executors.protocol import Failure

_QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}
# Without this, Ray replaces 127.0.0.1 with an outward address, on any system.
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
_OBJECT_STORE_BYTES = 200 << 20
_CONNECT_SECONDS = 10


def private_environment(scratch: Path) -> dict[str, str]:
    """The environment in which a new Ray stays on loopback, and asks no cloud for its metadata."""
    # Ray asks, even with its statistics off, unless it finds this file in the home folder.
    (scratch / "ray_bootstrap_config.yaml").write_text("{}")
    return _QUIET | _LOOPBACK | {"HOME": str(scratch)}


def start_private(workers: int, scratch: Path) -> Any:
    """Starts a Ray on this machine, and returns its context. Ray must not have been imported."""
    os.environ.update(private_environment(scratch))
    import ray

    return ray.init(
        address="local",
        _node_ip_address="127.0.0.1",
        _temp_dir=str(scratch),
        include_dashboard=False,
        num_cpus=workers,
        num_gpus=0,
        resources={"TPU": 0},  # or Ray would query a cloud metadata address for one
        object_store_memory=_OBJECT_STORE_BYTES,
        log_to_driver=False,
    )


def _join(address: str) -> None:
    host, _, port = address.removeprefix("ray://").rpartition(":")
    os.environ.update(_QUIET | (_LOOPBACK if host in ("127.0.0.1", "localhost", "[::1]") else {}))
    if host:  # Ray would try a wrong address for minutes
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
    import ray

    ray.init(address=address, log_to_driver=False)


def _check_version() -> None:
    import ray

    try:
        found = ray.get(ray.remote(num_cpus=0)(ray_task.version).remote())
    except ray.exceptions.RayError:
        found = "none"
    if found != VERSION:
        raise FilmroomError(f"its nodes need filmroom {VERSION}, and one has {found}")


def _relay(connection: Connection, home: str | None) -> None:
    import ray

    # Ray can hand a job to a worker that it is just ending for an abandoned one, so it gets a
    # second try. A job that kills its own process is an answer, and is not retried here.
    task = ray.remote(num_cpus=1, max_retries=1)(ray_task.run)
    running: dict[int, Any] = {}
    answers: SimpleQueue[tuple[int, bytes]] = SimpleQueue()

    def ended(job_id: int, future: Future[bytes]) -> None:
        running.pop(job_id, None)
        if error := future.exception():
            failure = Failure(f"Ray lost its worker ({type(error).__name__})", lost=True)
            answers.put((job_id, pickle.dumps(failure)))
        else:
            answers.put((job_id, future.result()))

    def answer() -> None:
        with suppress(OSError):
            while True:
                connection.send(answers.get())

    threading.Thread(target=answer, daemon=True).start()
    while True:
        job_id, request = connection.recv()
        if request is not None:
            reference = running[job_id] = task.remote(request, home)
            reference.future().add_done_callback(partial(ended, job_id))
        elif (abandoned := running.get(job_id)) is not None:
            ray.cancel(abandoned, force=True)


def serve(connection: Connection, scratch: Path) -> None:
    address, workers = connection.recv()
    home = None if address else str(Path.home())
    try:
        if address:
            _join(address)
            _check_version()
        else:
            start_private(workers, scratch)
        cores = int(sys.modules["ray"].cluster_resources().get("CPU", 0))
    except Exception as error:
        reason = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0]
        connection.send(reason or type(error).__name__)
        return
    connection.send(max(cores, 1))  # a cluster that scales up from nothing needs a job to wake it
    _relay(connection, home)


if __name__ == "__main__":
    # Ray's sockets live here, and the path of a socket may be only about 100 bytes long.
    short = None if len(tempfile.gettempdir()) < 20 else "/tmp"
    with tempfile.TemporaryDirectory(prefix="ray-", dir=short, ignore_cleanup_errors=True) as name:
        try:
            with suppress(EOFError, OSError):
                serve(Connection(int(sys.argv[1])), Path(name))
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            if "ray" in sys.modules:
                sys.modules["ray"].shutdown()
