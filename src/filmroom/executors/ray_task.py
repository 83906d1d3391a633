"""What a Ray worker does with a job."""

import pickle
from functools import cache
from typing import Any

from filmroom._util.version import VERSION
from filmroom.executors.file_transfer import WithFiles, run_unpacked
from filmroom.executors.pool import ProcessPool
from filmroom.executors.protocol import Failure


@cache
def _pool(home: str | None) -> ProcessPool:
    return ProcessPool(1, {"HOME": home} if home else {})


def run(request: bytes, home: str | None) -> bytes:
    """Runs a job in a pool of one, so that it runs, hangs and dies just as it does without Ray."""
    try:
        function, job = pickle.loads(request)

        def in_pool(job: Any) -> Any:
            [(_, result)] = _pool(home).map(function, [job])
            return result

        return pickle.dumps(
            run_unpacked(job, in_pool) if isinstance(job, WithFiles) else in_pool(job)
        )
    except Exception as error:
        return pickle.dumps(Failure.of(error))


def version() -> str:
    """Returns the version of filmroom on this node."""
    return VERSION
