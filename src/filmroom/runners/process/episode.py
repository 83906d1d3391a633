"""One episode, from starting its processes to deciding who is to blame if it fails."""

import asyncio
import json
import math
import signal
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from filmroom._util.files.lines import quote_last_line
from filmroom._util.processes import Supervisor, describe_exit
from filmroom.plugin.options import GameLaunch
from filmroom.plugin.streams import as_number
from filmroom.runners.failures import record_failure
from filmroom.runners.process.network import Relay, is_healthy, reserved_port
from filmroom.runners.process.outputs import EpisodeError, declared_fault, read_scores
from filmroom.runners.process.workspace import FAILURE_FILE, Workspace, without_tokens
from filmroom.wire.jobs import NEVER_CONNECTED, EpisodeJob, EpisodeOutcome
from filmroom.wire.layout import PLAYER_STATUS, file_name

_GAME = "game"
_POLL_SECONDS = 0.05
_CONNECT_SECONDS = 180.0
_SETTLE_SECONDS = 2.0  # a game that keeps serving is over once its files are this long unchanged


def play(launch: GameLaunch, job: EpisodeJob, folder: Path) -> EpisodeOutcome:
    """Plays an episode into a folder. Raises `InputError` if it is not set up to be played."""
    return asyncio.run(_play(launch, job, folder))


async def _play(launch: GameLaunch, job: EpisodeJob, folder: Path) -> EpisodeOutcome:
    async with AsyncExitStack() as stack:
        made = tempfile.TemporaryDirectory(prefix="filmroom-episode-", ignore_cleanup_errors=True)
        scratch = Path(stack.enter_context(made))
        port = stack.enter_context(reserved_port())
        processes = stack.enter_context(Supervisor(scratch))
        changed = stack.enter_context(_changes_of(processes))
        workspace = Workspace(scratch, launch, job)
        episode = _Episode(launch, job, workspace, processes, port, changed)
        failure = None
        try:
            await episode.start(stack)
            await episode.watch()
        except EpisodeError as error:
            failure = error
        statuses = episode.statuses()
        processes.stop_all(wait=False)  # the relays must go on while the players shut down
        while processes.is_stopping:
            await changed.wait()
            changed.clear()
        processes.require_alive()
        if not launch.hosts_players:
            status = json.dumps({"schema_version": "1", "players": statuses})
            (scratch / PLAYER_STATUS).write_text(without_tokens(status))
        scores = episode.scores_so_far()
        # A seat's fault leaves the game's own result on file, for the other seats to be judged by.
        kept = scores is not None and (failure is None or failure.kind == "player_error")
        workspace.collect(folder, with_results=kept)
        if failure is None:
            return EpisodeOutcome(scores=scores)
        message = without_tokens(str(failure))
        return record_failure(folder, failure.kind, message, failure.seat)


@contextmanager
def _changes_of(processes: Supervisor) -> Iterator[asyncio.Event]:
    """Keeps a supervisor's attributes up to date, and gives an event that is set at each change."""
    loop, changed = asyncio.get_running_loop(), asyncio.Event()

    def read() -> None:
        processes.poll()
        changed.set()
        if processes.is_gone:
            loop.remove_reader(processes)

    loop.add_reader(processes, read)
    try:
        yield changed
    finally:
        loop.remove_reader(processes)


class _Episode:
    def __init__(
        self,
        launch: GameLaunch,
        job: EpisodeJob,
        workspace: Workspace,
        processes: Supervisor,
        port: int,
        changed: asyncio.Event,
    ) -> None:
        self._launch, self._job, self._workspace = launch, job, workspace
        self._processes, self._port, self._changed = processes, port, changed
        self._grace = launch.settings.grace_seconds
        self._slots = range(0 if launch.hosts_players else len(job.seats))
        self._relays = {slot: Relay(port) for slot in self._slots if launch.settings.relay}
        self._results = workspace.folder / file_name("results")
        self._replay = workspace.folder / file_name("replay")
        # The seats that exited before there were results, in that order.
        self._left_early: list[int] = []
        self._crashed: list[int] = []  # those among them that failed while the game was healthy
        self._absent: list[int] = []

    async def start(self, stack: AsyncExitStack) -> None:
        """Starts the players that need time to load, then the game, then the other players."""
        for relay in self._relays.values():
            await stack.enter_async_context(relay.serving())
        startups = {s: up for s in self._slots if (up := self._workspace.program(s).startup)}
        ports = {s: stack.enter_context(reserved_port(up.port)) for s, up in startups.items()}
        for slot, port in ports.items():
            self._start_player(slot, port)
        for slot, startup in startups.items():
            if cause := await self._not_ready(
                str(slot), ports[slot], startup.path, startup.timeout_seconds
            ):
                self._absent.append(slot)
                raise self._player_error(slot, f"{cause}, and {NEVER_CONNECTED}")
        self._processes.start(_GAME, self._workspace.game(self._port))
        seconds = self._launch.settings.start_seconds
        cause = await self._not_ready(_GAME, self._port, "/healthz", seconds)
        # A game that waits for no player to start may be over before it is first asked.
        if cause and not (len(startups) == len(self._slots) and self._has_finished()):
            raise self._declared_fault() or self._game_error("game_unhealthy", cause)
        for slot in self._slots:
            if slot not in startups:
                self._start_player(slot, None)

    def _start_player(self, slot: int, own_port: int | None) -> None:
        port = self._relays[slot].port if self._relays else self._port
        self._processes.start(str(slot), self._workspace.player(slot, port, self._port, own_port))

    async def _not_ready(self, name: str, port: int, path: str, seconds: float) -> str | None:
        """Waits for a process to answer 200, and says why if it does not."""
        deadline = time.monotonic() + seconds
        while not await is_healthy(port, path):
            if name in self._processes.codes:
                return f"{describe_exit(self._processes.codes[name])} before it was ready"
            if time.monotonic() > deadline or (name == _GAME and self._has_finished()):
                return f"did not answer on {path} within {seconds:g} s"
            await self._pause()
        return None

    async def _pause(self) -> None:
        """Waits a moment, or less if a process ends."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_POLL_SECONDS):
                await self._changed.wait()
        self._changed.clear()
        self._processes.require_alive()
        for name, error in self._processes.errors.items():
            if name == _GAME:
                remedy = "Set `command` and `folder` under [process] in filmroom.toml."
                raise EpisodeError("config_error", f"The game cannot start: {error}. {remedy}")
            who = self._job.seats[int(name)].policy
            raise EpisodeError("player_never_started", f"{who} cannot start: {error}.")

    async def watch(self) -> None:
        """Returns when the episode has ended well. Raises `EpisodeError` if it has not."""
        in_time = await self._until_the_game_ends()
        code = self._processes.codes.get(_GAME)
        if in_time and not code and self._results.exists():
            await self._until_the_players_end()
        complete = self.scores_so_far() is not None and self._replay.is_file()
        if not complete and (declared := self._declared_fault()):
            raise declared
        if self._crashed:
            raise self._exit_error(self._crashed[0])
        if code:
            raise self._game_error("game_unhealthy", describe_exit(code))
        if not in_time:
            raise await self._why_it_hung()
        if self._results.exists():
            self._require_connected("before the game ended")
        self._read_scores()

    async def _until_the_game_ends(self) -> bool:
        """Whether it did so in time. After a player's failure, it gets only a while longer."""
        began = time.monotonic()
        deadline = began + self._launch.episode_seconds
        allowed = as_number(self._workspace.config.get("player_connect_timeout_seconds"))
        to_connect = allowed or _CONNECT_SECONDS
        sizes, settled_at, ending_since = None, began, None
        while True:
            now = time.monotonic()
            if await self._note_exits():
                deadline = min(deadline, now + self._grace)
            if _GAME in self._processes.codes:
                return True
            if self._has_finished():
                ending_since = ending_since or now
                if sizes != (sizes := self._sizes()):
                    settled_at = now
                whole = self._replay.exists() or self._launch.hosts_players or self._has_fault()
                if (
                    whole and now > settled_at + _SETTLE_SECONDS
                ) or now > ending_since + self._grace:
                    return True
            elif now > deadline:
                return False
            elif now > began + to_connect:
                await self._require_healthy_game_if_any_is_absent()
                self._require_connected(f"within {to_connect:g} s")
            await self._pause()

    async def _note_exits(self) -> bool:
        """Whether a player has just failed. A game may go on to look normal, or hang."""
        results_at = self._results.stat().st_mtime if self._results.exists() else math.inf
        exits = self._processes.ended_at.items()
        early = [int(name) for name, at in exits if name != _GAME and at < results_at]
        new = [slot for slot in early if slot not in self._left_early]
        self._left_early += new
        failed = [slot for slot in new if self._processes.codes[str(slot)]]
        # A player also fails when its game goes away, or hangs up on it.
        if (failed or self._unconnected(new)) and (
            await is_healthy(self._port) or self._has_finished()
        ):
            if unconnected := self._unconnected(new):
                self._absent += unconnected
                raise self._exit_error(unconnected[0])
            self._crashed += [
                slot for slot in failed if not (self._relays and self._relays[slot].dropped_by_game)
            ]
        # No game hangs up on a player by sending it a signal.
        killed = [slot for slot in failed if self._processes.codes[str(slot)] == -signal.SIGKILL]
        self._crashed += [slot for slot in killed if slot not in self._crashed]
        return bool(failed)

    async def _until_the_players_end(self) -> None:
        """Gives them time to write their artifacts. One that lingers leaves the result standing."""
        self._processes.stop(_GAME)
        deadline = time.monotonic() + self._grace
        playing = set(self._slots).difference(self._unconnected(self._slots))
        for relay in self._relays.values():
            relay.game_is_over = True
        while time.monotonic() < deadline and not all(
            name in self._processes.codes for name in (_GAME, *map(str, playing))
        ):
            await self._pause()
            playing -= {n for n, relay in self._relays.items() if relay.reconnections.are_endless}

    async def _why_it_hung(self) -> EpisodeError:
        is_game_healthy = await is_healthy(self._port)
        if is_game_healthy:
            self._require_connected("before the deadline")
        # If all have left, the game told them that it was over, or stopped talking to them.
        if is_game_healthy and 0 < len(self._left_early) < len(self._slots):
            self._crashed.append(self._left_early[0])
            return self._exit_error(self._left_early[0])
        cause = f"gave no results within {self._launch.episode_seconds:g} s"
        if any(self._processes.codes[str(slot)] for slot in self._left_early):
            cause = "stopped serving its players, and gave no results"
        return self._game_error("episode_timeout", cause)

    async def _require_healthy_game_if_any_is_absent(self) -> None:
        if (
            self._unconnected(self._slots)
            and not await is_healthy(self._port)
            and not self._has_finished()
        ):
            raise self._game_error("game_unhealthy", "stopped answering before all had connected")

    def _unconnected(self, slots: Iterable[int]) -> list[int]:
        """Those that are known not to have connected. Without relays, none is."""
        return [slot for slot in slots if self._relays and not self._relays[slot].connected]

    def _require_connected(self, when: str) -> None:
        self._absent += self._unconnected(self._slots)
        if len(self._absent) == len(self._slots) > 1:
            raise EpisodeError("players_missing", f"No player connected {when}.")
        if self._absent:
            raise self._player_error(self._absent[0], f"{NEVER_CONNECTED} {when}")

    def _has_fault(self) -> bool:
        return (self._workspace.folder / FAILURE_FILE).exists()

    def _has_finished(self) -> bool:
        return self._results.exists() or self._has_fault()

    def _sizes(self) -> list[int]:
        return [path.stat().st_size for path in (self._results, self._replay) if path.is_file()]

    def _declared_fault(self) -> EpisodeError | None:
        return declared_fault(self._workspace.folder / FAILURE_FILE, len(self._job.seats))

    def _read_scores(self) -> list[float]:
        manifest = self._launch.manifest
        schema = manifest.game.results_schema if manifest else {}
        return read_scores(self._results, len(self._job.seats), schema)

    def scores_so_far(self) -> list[float] | None:
        with suppress(EpisodeError):
            return self._read_scores()
        return None

    def _game_error(self, kind: str, cause: str) -> EpisodeError:
        return EpisodeError(kind, f"The game {cause}. {quote_last_line(self._workspace.log(None))}")

    def _exit_error(self, slot: int) -> EpisodeError:
        when = f"and {NEVER_CONNECTED}" if slot in self._absent else "during the game"
        return self._player_error(slot, f"{describe_exit(self._processes.codes[str(slot)])} {when}")

    def _player_error(self, slot: int, cause: str) -> EpisodeError:
        """Its log is not quoted: only its owner may read that, and anyone may read this."""
        policy = self._job.seats[slot].policy
        message = f"{policy}, in seat {slot}, {cause}. See {file_name('player_logs', slot)}."
        return EpisodeError("player_error", message, slot)

    def statuses(self) -> list[dict[str, Any]]:
        """Returns each seat's status. A blameless non-zero exit code goes only in `reason`."""
        statuses = []
        for slot in self._slots:
            code = self._processes.codes.get(str(slot))
            started = "running" if str(slot) in self._processes.pids else "not_started"
            status = {"slot": slot, "state": started if code is None else "exited"}
            if code == 0 or (code and slot in (*self._crashed, *self._absent)):
                status["exit_code"] = code
            if slot in self._absent:
                status["reason"] = NEVER_CONNECTED
            elif code:
                when = "" if slot in self._crashed else " as the game ended"
                status["reason"] = describe_exit(code) + when
            statuses.append(status)
        return statuses
