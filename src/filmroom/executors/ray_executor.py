"""An executor on Ray: a private instance on this machine, or a cluster.

Ray's driver lives in a process of its own (`ray_driver`). Ray takes over the signals of the
process that starts it, and can be kept off the network only through that process's environment.
"""

import pickle
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any

from filmroom._util.extras import check_extra
from filmroom.errors import FilmroomError
from filmroom.executors import file_transfer
from filmroom.executors.child import Child
from filmroom.executors.pool import usable_cores
from filmroom.executors.protocol import ExecutorError, Failure, Job, Portable, Result

_START_SECONDS = 120
_STOP_SECONDS = 30


class RayExecutor:
    """Starts or joins Ray when first needed. Whatever it started ends when this process does.

    Args:
        address: A cluster, as `ray.init` takes it. Without one, Ray runs here, on loopback only.
        workers: How many jobs run at once. The default is every core, here or in the cluster.
    """

    def __init__(self, address: str | None = None, workers: int | None = None) -> None:
        self._address = address
        self._wanted = workers or (None if address else usable_cores())
        self._driver: Child | None = None
        self._cores = 0
        self._job_ids = count()
        self._one_map = threading.RLock()

    @property
    def workers(self) -> int:
        """See `Executor.workers`."""
        if not self._wanted:
            with self._one_map:
                self._ensure_started()
        return self._wanted or self._cores

    def map(
        self, function: Callable[[Job], Result], jobs: Sequence[Job]
    ) -> Iterator[tuple[int, Result | Failure]]:
        """See `Executor.map`.

        Raises:
            ExecutorError: Ray cannot be started or reached.
        """
        if not jobs:
            return
        waiting = deque(enumerate(jobs))
        running: dict[int, int] = {}

        def dispatch() -> None:
            while waiting and len(running) < (self._wanted or self._cores):
                index, job = waiting.popleft()
                if self._address and isinstance(job, Portable):
                    request = pickle.dumps((function, file_transfer.pack(job, job.files())))
                else:
                    request = pickle.dumps((function, job))
                running[job_id := next(self._job_ids)] = index
                self._send((job_id, request))

        with self._one_map:
            self._ensure_started()
            try:
                dispatch()
                while running:
                    job_id, answer = self._receive()
                    if job_id in running:  # else it is from a map that was abandoned
                        index = running.pop(job_id)
                        dispatch()
                        yield index, _unpacked(answer)
            finally:
                for job_id in running:
                    if self._driver:
                        self._send((job_id, None))

    def close(self) -> None:
        """Leaves Ray, and ends it if it was started here. It starts anew if it is used again."""
        driver, self._driver = self._driver, None
        if driver:
            driver.end(_STOP_SECONDS)

    def _ensure_started(self) -> None:
        if self._driver and self._driver.process.poll() is None:
            return
        self.close()
        try:
            check_extra("ray", "ray")
        except FilmroomError as error:
            raise ExecutorError(str(error)) from None
        self._driver = Child("filmroom.executors.ray_driver", {})
        try:
            self._send((self._address, self._wanted))
            answered = self._driver.connection.poll(_START_SECONDS)
            cores = self._receive() if answered else f"no answer in {_START_SECONDS} s"
            if isinstance(cores, str):
                raise self._unusable(cores)
        except BaseException:
            self.close()
            raise
        self._cores = cores

    def _send(self, message: object) -> None:
        try:
            self._connection().send(message)
        except OSError:
            raise self._lost() from None

    def _receive(self) -> Any:
        try:
            return self._connection().recv()
        except (EOFError, OSError):
            raise self._lost() from None

    def _connection(self) -> Any:
        if self._driver is None:
            raise self._unusable("it was closed")
        return self._driver.connection

    def _lost(self) -> ExecutorError:
        self.close()
        return self._unusable("its driver ended")

    def _unusable(self, reason: str) -> ExecutorError:
        place = f"at {self._address}" if self._address else "on this machine"
        return ExecutorError(
            f"Cannot use Ray {place}: {reason.rstrip('.')}. Check `executor` in filmroom.toml; "
            '"pool" needs no Ray.'
        )


def _unpacked(answer: bytes) -> Any:
    result = pickle.loads(answer)
    if not isinstance(result, file_transfer.WithFiles):
        return result
    try:
        file_transfer.write(result.contents)
    except OSError as error:
        return Failure.of(error)
    return result.value
