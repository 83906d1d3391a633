"""A worker's side of the keeper: starting processes, and hearing when they end."""

import asyncio
import json
import os
import signal
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filmroom.errors import FilmroomError

_KEEPER = Path(__file__).with_name("keeper.py")


def keeper_command(scratch: Path) -> list[str]:
    """Starts a keeper, which removes that folder when it ends."""
    return [sys.executable, "-I", "-S", str(_KEEPER), str(scratch)]


class Invocation(NamedTuple):
    """One process. Both of its streams go to `log`."""

    argv: list[str]
    env: dict[str, str]
    cwd: str
    log: str


class Processes:
    """An episode's processes, by name.

    Attributes:
        codes: The exit code of each that has ended, in that order. A signal's is negative.
        ended_at: When, by the clock that dates files.
        errors: Why each that could not be started was not.
    """

    def __init__(self, keeper: asyncio.subprocess.Process, on_news: Callable[[], None]) -> None:
        assert keeper.stdin and keeper.stdout
        self._orders, self._reports, self._on_news = keeper.stdin, keeper.stdout, on_news
        self.pids: dict[str, int] = {}
        self.codes: dict[str, int] = {}
        self.ended_at: dict[str, float] = {}
        self.errors: dict[str, str] = {}
        self._cleared = asyncio.Event()
        self._lost = False

    def start(self, name: str, invocation: Invocation) -> None:
        self._order(name=name, **invocation._asdict())

    def stop(self, name: str) -> None:
        """Ends a process and its group: by SIGTERM, and soon after by SIGKILL."""
        self._order(stop=name)

    async def stop_all(self) -> None:
        self._order(stop=None)
        await self._cleared.wait()
        self.require_keeper()

    def require_keeper(self) -> None:
        if self._lost:
            raise FilmroomError("The process that kept the episode's others was killed.")

    def _order(self, **order: object) -> None:
        if not self._lost:
            self._orders.write(json.dumps(order).encode() + b"\n")

    async def listen(self) -> None:
        while line := await self._reports.readline():
            report = json.loads(line)
            if report.get("cleared"):
                self._cleared.set()
            elif "pid" in report:
                self.pids[report["name"]] = report["pid"]
            elif "code" in report:
                self.codes[report["name"]] = report["code"]
                self.ended_at[report["name"]] = report["at"]
            else:
                self.errors[report["name"]] = report["error"]
            self._on_news()
        for name in self.pids.keys() - self.codes.keys():  # only if the keeper was killed
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pids[name], signal.SIGKILL)
        self._lost = True
        self._cleared.set()
        self._on_news()


@asynccontextmanager
async def kept_processes(scratch: Path, on_news: Callable[[], None]) -> AsyncIterator[Processes]:
    """When the block or this process ends, so does all that was started, and `scratch` goes."""
    keeper = await asyncio.create_subprocess_exec(
        *keeper_command(scratch),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        start_new_session=True,
    )
    processes = Processes(keeper, on_news)
    listening = asyncio.create_task(processes.listen())
    try:
        yield processes
    finally:
        assert keeper.stdin
        keeper.stdin.close()
        await listening
        await keeper.wait()
