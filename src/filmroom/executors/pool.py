"""An executor on this machine's cores.

The standard library's pools do not suit: the loss of one process fails every job in flight, and
their processes import the caller's script again.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from multiprocessing.connection import wait

from filmroom._util.system import tell_once
from filmroom.executors.child import Child
from filmroom.executors.protocol import Failure, Job, Result

_EXIT_SECONDS = 1
_CLEANUP_SECONDS = 10  # for an idle worker to end the players that it keeps
_WORKER_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",  # so that a policy's sets of strings iterate alike in every run
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "ARROW_DEFAULT_MEMORY_POOL": "system",  # Arrow's own keeps what it has freed
}


def usable_cores() -> int:
    """Returns the number of cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class ProcessPool:
    """An `Executor` whose workers start when first needed, and die with this process.

    Workers are reused, but one that a job has left low on memory is replaced.
    """

    def __init__(
        self, workers: int | None = None, environment: Mapping[str, str] | None = None
    ) -> None:
        self.workers = workers or usable_cores()
        self._environment = {**_WORKER_ENVIRONMENT, **(environment or {})}
        self._idle: list[Child] = []
        self._one_map = threading.RLock()

    def map(
        self, function: Callable[[Job], Result], jobs: Sequence[Job]
    ) -> Iterator[tuple[int, Result | Failure]]:
        """See `Executor.map`."""
        waiting = deque(enumerate(jobs))
        busy: dict[Child, int] = {}

        def dispatch() -> None:
            while waiting and len(busy) < self.workers:
                worker = self._free_worker()
                busy[worker], job = waiting.popleft()
                with suppress(OSError):  # the loss of the worker shows when its answer is read
                    worker.connection.send((function, job))

        with self._one_map:
            try:
                dispatch()
                while busy:
                    worker: Child = wait(list(busy))[0]  # type: ignore[arg-type,assignment]
                    try:
                        message = worker.connection.recv()
                        if isinstance(message, str):
                            tell_once(message)  # something that the worker has logged
                            continue
                        result, is_low_on_memory = message
                        self._release(worker, is_low_on_memory)
                    except (EOFError, OSError):
                        code = worker.end(_EXIT_SECONDS)
                        cause = f"its process ended with code {code}"
                        result = Failure(cause, lost=True, traceback=worker.stderr_tail)
                    index = busy.pop(worker)
                    dispatch()  # first, so that no core waits while the caller works
                    yield index, result
            finally:
                for worker in busy:
                    worker.end()

    def _release(self, worker: Child, is_low_on_memory: bool) -> None:
        if is_low_on_memory:
            worker.end(_CLEANUP_SECONDS)
        else:
            worker.clear_stderr()
            self._idle.append(worker)

    def _free_worker(self) -> Child:
        while self._idle:
            if (worker := self._idle.pop()).process.poll() is None:
                return worker
            worker.end()
        return Child("filmroom.executors.worker", self._environment)

    def close(self) -> None:
        """Ends the workers. The pool starts new ones if it is used again."""
        for worker in self._idle:
            worker.disconnect()
        while self._idle:
            self._idle.pop().end(_CLEANUP_SECONDS)
