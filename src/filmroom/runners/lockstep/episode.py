"""The process policies of one episode, from their start to their logs and artifacts."""

import hmac
import os
import time
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qs, urlsplit

from filmroom._util.processes import describe_exit
from filmroom.plugin.engine import ProcessEngine
from filmroom.runners.lockstep.connection import Connection
from filmroom.runners.lockstep.reuse import started_players
from filmroom.runners.lockstep.settings import LATE_ANSWERS, PlayerSettings
from filmroom.runners.lockstep.sockets import SocketServer, WebSocket
from filmroom.runners.process.network import HOST, Reconnections
from filmroom.runners.process.outputs import EpisodeError
from filmroom.runners.process.workspace import copy_artifact, copy_log, new_token, seat_variables
from filmroom.wire.headings import FAULT_HEADING
from filmroom.wire.jobs import NEVER_CONNECTED, EpisodeJob
from filmroom.wire.layout import file_name


class ProcessPlayers:
    """An episode's process policies. Use it in a `with` block, which ends their game's processes.

    Attributes:
        connections: By slot.
    """

    def __init__(self, job: EpisodeJob, engine: ProcessEngine, settings: PlayerSettings) -> None:
        self._job, self._engine, self._settings = job, engine, settings
        self._programs = {n: s.build.program for n, s in enumerate(job.seats) if s.build.program}
        self._tokens = {slot: new_token() for slot in self._programs}
        self._reconnections = {slot: Reconnections() for slot in self._programs}
        self._started = started_players()
        self.connections: dict[int, Connection] = {}
        self._asked_at: dict[int, float] = {}
        self._connect_seconds: dict[int, float] = {}
        self._still_running: set[int] = set()
        self._reusable: set[int] = set()

    def __enter__(self) -> Self:
        self._server, self._began = SocketServer(self._admit), time.monotonic()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.close()
        for slot, connection in self.connections.items():
            keep = slot in self._reusable and not self._settings.is_check
            self._started.release(self._job.seats[slot], connection.process, keep)

    def connect(self) -> None:
        """Starts the players and waits for them. Raises `EpisodeError` if one never connects."""
        for slot in self._programs:
            self._start(slot)
        for slot, program in self._programs.items():
            limit = self._settings.start_seconds
            limit = max(limit, program.startup.timeout_seconds) if program.startup else limit
            if (
                not self._wait_for_connection(slot, limit)
                and self.connections[slot].process.games > 1
            ):
                # It may have read its address in a way that the launcher cannot see.
                self._started.observed(self._job.seats[slot]).may_fork = False
                self.connections.pop(slot).process.close()
                self._start(slot)
                self._wait_for_connection(slot, limit)
            if self.connections[slot].socket is None:
                raise self._never_connected(slot, limit)

    def _start(self, slot: int) -> None:
        seat, program, port = self._job.seats[slot], self._programs[slot], self._server.port
        process, observed = self._started.take(seat, self._settings), self._started.observed(seat)
        self.connections[slot] = Connection(
            self._server, process, self._engine, self._settings, observed, bool(program.paced)
        )
        variables = seat_variables(self._job, slot, port, self._tokens[slot], process.artifact)
        if program.startup:
            variables["COWORLD_PLAYER_START_URL"] = f"http://{HOST}:{port}/healthz"
        self._asked_at[slot] = time.monotonic()
        process.begin_game(variables)

    def _wait_for_connection(self, slot: int, seconds: float) -> bool:
        connection = self.connections[slot]
        self._server.serve_until(
            lambda: bool(connection.socket) or connection.process.exit_code is not None,
            seconds,
            self._poll,
        )
        return connection.socket is not None

    def _poll(self) -> None:
        for slot, connection in self.connections.items():
            was_paused = connection.process.is_paused
            connection.check_process()
            if connection.process.is_paused and not was_paused:
                self._asked_at[slot] = time.monotonic()  # later games skip the start-up before this

    def _never_connected(self, slot: int, limit: float) -> EpisodeError:
        connection = self.connections[slot]
        process, cause = connection.process, f"{NEVER_CONNECTED} within {limit:g} s"
        if process.start_error:
            cause = f"{NEVER_CONNECTED}, because it cannot start: {process.start_error}"
        elif connection.fault:
            cause = f"{NEVER_CONNECTED}, and {connection.fault}"
        elif process.exit_code is not None:
            cause = f"{NEVER_CONNECTED}, and {describe_exit(process.exit_code)}"
        connection.fault = cause
        policy, log = self._job.seats[slot].policy, file_name("player_logs", slot)
        return EpisodeError("player_error", f"{policy}, in seat {slot}, {cause}. See {log}.", slot)

    def _admit(self, path: str, socket: WebSocket) -> bool:
        address = urlsplit(path)
        asked = {key: values[0] for key, values in parse_qs(address.query).items()}
        for slot, connection in self.connections.items():
            in_game = self._job.slot_of(slot)
            if (
                address.path == "/player"
                and hmac.compare_digest(
                    asked.get("token", "").encode(), self._tokens[slot].encode()
                )
                and asked.get("slot", str(in_game)) == str(in_game)
                and self._name_is_allowed(in_game, asked.get("name"))
            ):
                if connection.socket:
                    self._reconnections[slot].add(counts=connection.is_closed)
                    return False
                connection.attach(socket)
                self._connect_seconds[slot] = time.monotonic() - self._asked_at[slot]
                return True
        return False

    def _name_is_allowed(self, slot: int, name: str | None) -> bool:
        """The real game refuses any name but the one in its config."""
        players = self._job.config.get("players") or []
        return (
            not name or slot >= len(players) or "_".join(name.split()) == players[slot].get("name")
        )

    def say_goodbye(self) -> None:
        """Closes each socket properly, and gives the players time to write their artifacts."""
        leaving = {slot: each for slot, each in self.connections.items() if not each.fault}
        for connection in leaving.values():
            connection.close()

        def staying() -> set[int]:
            running = (slot for slot, each in leaving.items() if each.process.exit_code is None)
            return {slot for slot in running if not self._reconnections[slot].are_endless}

        self._server.serve_until(lambda: not staying(), self._settings.exit_seconds, self._poll)
        self._still_running = staying()
        for slot, connection in leaving.items():
            connection.observed.is_known = True
            self._reusable |= {slot} if connection.process.can_play_again() else set()

    def collect(self, folder: Path) -> dict[int, dict[str, Any]]:
        """Copies each seat's log and artifact into a folder, and returns its status, by slot."""
        statuses = {}
        for slot, connection in self.connections.items():
            process, log = connection.process, folder / file_name("player_logs", slot)
            if slot not in self._reusable:
                process.stop()
            copy_log(process.log, log)
            copy_artifact(process.artifact, folder, slot)
            if process.exit_code and not connection.fault:
                connection.fault = _reported_fault(log)
            starting = self._connect_seconds.get(slot, 0) + connection.first_frame_seconds
            statuses[slot] = {
                "slot": slot,
                "state": "exited",
                "exit_code": (process.exit_code or 1) if connection.fault else 0,
                "reason": connection.fault,
                "warnings": self._warnings(slot),
                "seconds": round((time.monotonic() - self._began) / len(self.connections), 2),
                "cpu_seconds": process.cpu_seconds,
                "startup_seconds": round(starting, 2),
            }
            if process.slow_calls.exists():
                statuses[slot]["slow_calls"] = process.slow_calls.read_text().split()
        return statuses

    def _warnings(self, slot: int) -> list[str]:
        """Returns sentences to put after the policy's name."""
        unset = [name for name in self._programs[slot].inherit or () if name not in os.environ]
        warnings = [f"inherits {name}, which is not set." for name in unset]
        if self.connections[slot].observed.answers_late:
            warnings.append(LATE_ANSWERS)
        if slot in self._still_running:
            warnings.append(
                f"was still running {self._settings.exit_seconds:g} s after its game, and was "
                "ended. It should exit when its socket closes."
            )
        return warnings


def _reported_fault(log: Path) -> str | None:
    """An exported player stays in its game after its policy has crashed, and logs that it has."""
    has_crashed = f"\n{FAULT_HEADING}".encode() in log.read_bytes()
    return "reported that its policy crashed" if has_crashed else None
