"""The interface of an executor, and of the jobs that it runs."""

import errno
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar, runtime_checkable

from filmroom.errors import FilmroomError, describe

_NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

Job = TypeVar("Job")
Result = TypeVar("Result")


class ExecutorError(FilmroomError):
    """The executor itself cannot be started or reached. No job is to blame."""


@dataclass(frozen=True)
class Failure:
    """The result of a job that raised, or whose process died (`lost`).

    Attributes:
        traceback: Where it raised, or the last that a lost process wrote to its stderr.
    """

    message: str
    lost: bool = False
    out_of_space: bool = False
    traceback: str = field(default="", compare=False)

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        """Returns the failure of a job that raised this error."""
        no_space = isinstance(error, OSError) and error.errno in _NO_SPACE
        return cls(
            describe(error),
            out_of_space=no_space,
            traceback="".join(traceback.format_exception(error)),
        )


class JobFiles(NamedTuple):
    """The part of the disk that a job uses, as absolute paths.

    Attributes:
        reads: Files and folders that it needs as they are, if they exist. It may change them.
        writes: Folders in which it makes files, and whose other content it does not need.
    """

    reads: Sequence[Path] = ()
    writes: Sequence[Path] = ()


@runtime_checkable
class Portable(Protocol):
    """A job that can run on a machine with another disk. It holds its paths as `Path` objects."""

    def files(self) -> JobFiles:
        """Returns the files to send with the job, and the folders to bring back."""
        ...


class Executor(Protocol):
    """Runs jobs in other processes. Functions, jobs and results must pickle.

    On a cluster, the files of a `Portable` job go with it and come back, even if its process was
    lost. Any other job sees the disk of the machine that it lands on.
    """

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
