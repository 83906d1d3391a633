"""What the rest of filmroom may ask of an executor."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Failure:
    """Stands in for the result of a job that raised, or whose process was `lost`."""

    message: str
    lost: bool = False


class Executor(Protocol):
    """Runs jobs in other processes. Functions, jobs and results must pickle."""

    @property
    def workers(self) -> int:
        """How many jobs run at once."""
        ...

    def map(
        self, function: Callable[[Job], Result], jobs: Sequence[Job]
    ) -> Iterator[tuple[int, Result | Failure]]:
        """Starts the jobs in order, and yields `(index, result)` once for each as it ends.

        One job's failure affects no other. Closing the iterator abandons the unfinished jobs.
        One map runs at a time: another waits for it.
        """
        ...

    def close(self) -> None:
        """Ends the processes."""
        ...
