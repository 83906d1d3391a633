"""Playing a local platform's queue while the caller does something else."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager

from filmroom.platform.local.platform import LocalPlatform

_IDLE_SECONDS = 0.2
_AFTER_ERROR_SECONDS = 2
_STOP_SECONDS = 0.5


@contextmanager
def working(
    platform: LocalPlatform,
    batch_ids: Sequence[str] | None = None,
    on_error: Callable[[Exception], None] = lambda error: None,
) -> Iterator[None]:
    """Plays these batches, or all that come, in a thread for as long as the block lasts.

    Episodes that have not ended by then go back to the queue. If the runner itself breaks, the
    episodes that it held fail as `worker_error`, `on_error` is called, and work goes on. If
    the store, the disk or the executor is what broke, they go back to the queue instead.
    """
    stop = threading.Event()

    def work() -> None:
        while not stop.is_set():
            pause = _IDLE_SECONDS
            try:
                with closing(platform.work_a_turn(batch_ids, stop)) as finished:
                    for _ in finished:
                        pause = 0
                        if stop.is_set():
                            return
            except Exception as error:
                if not stop.is_set():
                    on_error(error)
                pause = _AFTER_ERROR_SECONDS
            stop.wait(pause)

    thread = threading.Thread(target=work, name="filmroom-worker", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(_STOP_SECONDS)
        platform.abandon_turn(stop)
