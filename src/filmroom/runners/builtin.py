"""Playing episodes on a game's built-in engine."""

import json
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from filmroom.errors import InputError
from filmroom.executors.protocol import Executor, Failure, JobFiles
from filmroom.games.protocol import Game, PlayedEpisode, PlayerConnection, ProcessEngine
from filmroom.games.registry import load_game
from filmroom.runners.failures import record_failure, stop_if_out_of_space
from filmroom.runners.lockstep.settings import PlayerSettings
from filmroom.runners.referee import SeatReferee, last_call
from filmroom.wire.jobs import EpisodeJob, EpisodeOutcome, PolicyBuild
from filmroom.wire.layout import PLAYER_STATUS

_MARK_FILE = ".call"
_Statuses = Mapping[int, dict[str, Any]]


@dataclass(frozen=True)
class _Attempt:
    job: EpisodeJob
    folder: Path
    limit_seconds: float
    players: PlayerSettings
    fatal: dict[int, int] = field(default_factory=dict)
    retried: bool = False

    def files(self) -> JobFiles:
        return JobFiles(reads=[self.folder])


class BuiltinRunner:
    """A `Runner` whose built-in policies have `limit_seconds` for each decision."""

    def __init__(
        self, executor: Executor, limit_seconds: float = 2.0, players: PlayerSettings | None = None
    ) -> None:
        self._executor, self._limit_seconds = executor, limit_seconds
        self._players = players or PlayerSettings()

    def run(self, jobs: Sequence[tuple[EpisodeJob, Path]]) -> Iterator[tuple[int, EpisodeOutcome]]:
        """See `Runner.run`."""
        attempts = {}
        for index, (job, folder) in enumerate(jobs):
            try:
                for seat in job.seats:
                    check_builtin_policy(load_game(job.game), seat.policy, seat.build)
                attempts[index] = _Attempt(
                    job, folder.absolute(), self._limit_seconds, self._players
                )
            except InputError as error:
                yield index, record_failure(folder, "config_error", str(error))
        while attempts:
            indices, again = list(attempts), {}
            for place, result in self._executor.map(_play, list(attempts.values())):
                index, attempt = indices[place], attempts[indices[place]]
                if not isinstance(result, Failure):
                    yield index, result
                elif result.lost and (retry := _after_loss(attempt)):
                    again[index] = retry
                else:
                    yield index, _failed(attempt.folder, result)
            attempts = again


def check_builtin_policy(game: Game, label: str, build: PolicyBuild) -> None:
    """Raises `InputError` for a policy that a built-in engine cannot play."""
    if build.program and not build.program.command:
        raise InputError(f"{label} has no command. Give it one in its .toml file.")
    if build.program and not isinstance(game, ProcessEngine):
        raise InputError(
            f"{label} runs as a process, so it cannot play on the built-in engine. In "
            "filmroom.toml, give [process] the command of the real game, or set a hosted platform."
        )


def _after_loss(attempt: _Attempt) -> _Attempt | None:
    """Games repeat exactly, so a call that took the process down can be left out next time."""
    if call := last_call(attempt.folder / _MARK_FILE):
        return replace(attempt, fatal=attempt.fatal | dict([call]))
    return None if attempt.retried else replace(attempt, retried=True)


def _failed(folder: Path, failure: Failure) -> EpisodeOutcome:
    stop_if_out_of_space(failure)
    (folder / _MARK_FILE).unlink(missing_ok=True)
    return record_failure(folder, "worker_error" if failure.lost else "game_error", failure.message)


@cache
def _warm_up(name: str, config: str, with_frames: bool) -> None:
    game = load_game(name)
    game.warm_up(json.loads(config))
    if with_frames and isinstance(game, ProcessEngine):
        game.warm_up_frames(json.loads(config))


def _play(attempt: _Attempt) -> EpisodeOutcome:
    job, folder, game = attempt.job, attempt.folder, load_game(attempt.job.game)
    has_processes = any(seat.build.program for seat in job.seats)
    _warm_up(job.game, json.dumps(job.config), has_processes)
    (folder / "logs").mkdir(parents=True, exist_ok=True)
    if not (has_processes and isinstance(game, ProcessEngine)):
        return _save(folder, *_refereed(attempt, {}), {})

    from filmroom.runners.lockstep.episode import ProcessPlayers
    from filmroom.runners.process.outputs import EpisodeError

    with ProcessPlayers(job, game, attempt.players) as players:
        try:
            players.connect()
        except EpisodeError as error:
            (folder / PLAYER_STATUS).write_text(_status_file(players.collect(folder)))
            return record_failure(folder, error.kind, str(error), error.seat)
        played, referee = _refereed(attempt, players.connections)
        players.say_goodbye()
        return _save(folder, played, referee, players.collect(folder))


def _refereed(
    attempt: _Attempt, connections: Mapping[int, PlayerConnection]
) -> tuple[PlayedEpisode, SeatReferee]:
    job, game = attempt.job, load_game(attempt.job.game)
    random.seed(str(job.seed))  # for policies that forget to use their own generator
    with SeatReferee(attempt.folder / _MARK_FILE, attempt.limit_seconds, attempt.fatal) as referee:
        if connections and isinstance(game, ProcessEngine):
            return game.play_connected(job, referee, connections), referee
        return game.play(job, referee), referee


def _save(
    folder: Path, played: PlayedEpisode, referee: SeatReferee, processes: _Statuses
) -> EpisodeOutcome:
    """Writes the evidence. The logs and artifacts of the `processes` are there already."""
    for name, content in _files(played, referee, processes):
        (folder / name).write_bytes(
            content.encode(errors="replace") if isinstance(content, str) else content
        )
    return EpisodeOutcome(scores=played.results["scores"])


def _files(
    played: PlayedEpisode, referee: SeatReferee, processes: _Statuses
) -> Iterator[tuple[str, str | bytes]]:
    statuses = dict(processes)
    for slot in range(len(played.results["scores"])):
        if slot in processes:
            continue
        fault, log = referee.faults.get(slot), referee.logs[slot]
        code = int(bool(fault))
        statuses[slot] = {"slot": slot, "state": "exited", "exit_code": code, "reason": fault}
        printed = "" if log.closed else log.getvalue()
        ending = played.log_endings.get(slot, "")
        yield f"logs/policy_agent_{slot}.log", printed + "\n" * (printed[-1:] not in "\n") + ending
    for slot, artifact in played.artifacts.items():
        yield f"policy_artifact_{slot}.zip", artifact
    yield "logs/game.log", played.game_log
    yield PLAYER_STATUS, _status_file(statuses)
    yield "replay", played.replay
    yield "results.json", json.dumps(played.results)


def _status_file(statuses: _Statuses) -> str:
    return json.dumps({"schema_version": "1", "players": [statuses[n] for n in sorted(statuses)]})
