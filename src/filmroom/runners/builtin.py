"""Playing episodes on a game's built-in engine."""

import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from filmroom.errors import InputError
from filmroom.executors.protocol import Executor, Failure, JobFiles
from filmroom.games.protocol import PlayedEpisode
from filmroom.games.registry import load_game
from filmroom.runners.failures import record_failure, stop_if_out_of_space
from filmroom.runners.referee import SeatReferee, last_call
from filmroom.wire.jobs import EpisodeJob, EpisodeOutcome, PolicyBuild

_MARK_FILE = ".call"


@dataclass(frozen=True)
class _Attempt:
    job: EpisodeJob
    folder: Path
    limit_seconds: float
    fatal: dict[int, int] = field(default_factory=dict)
    retried: bool = False

    def files(self) -> JobFiles:
        return JobFiles(reads=[self.folder])


class BuiltinRunner:
    """A `Runner` whose policies have `limit_seconds` for each decision."""

    def __init__(self, executor: Executor, limit_seconds: float = 2.0) -> None:
        self._executor, self._limit_seconds = executor, limit_seconds

    def run(self, jobs: Sequence[tuple[EpisodeJob, Path]]) -> Iterator[tuple[int, EpisodeOutcome]]:
        """See `Runner.run`."""
        attempts = {}
        for index, (job, folder) in enumerate(jobs):
            try:
                for seat in job.seats:
                    check_builtin_policy(seat.policy, seat.build)
                attempts[index] = _Attempt(job, folder.absolute(), self._limit_seconds)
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


def check_builtin_policy(label: str, build: PolicyBuild) -> None:
    """Raises `InputError` for a policy that a built-in engine cannot play."""
    if build.program:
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
def _warm_up(game: str, config: str) -> None:
    load_game(game).warm_up(json.loads(config))


def _play(attempt: _Attempt) -> EpisodeOutcome:
    job, folder = attempt.job, attempt.folder
    _warm_up(job.game, json.dumps(job.config))
    (folder / "logs").mkdir(parents=True, exist_ok=True)
    random.seed(str(job.seed))  # for policies that forget to use their own generator
    with SeatReferee(folder / _MARK_FILE, attempt.limit_seconds, attempt.fatal) as referee:
        played = load_game(job.game).play(job, referee)
    for name, content in _files(played, referee, len(job.seats)):
        (folder / name).write_bytes(
            content.encode(errors="replace") if isinstance(content, str) else content
        )
    return EpisodeOutcome(scores=played.results["scores"])


def _files(
    played: PlayedEpisode, referee: SeatReferee, seats: int
) -> Iterator[tuple[str, str | bytes]]:
    statuses = []
    for slot in range(seats):
        fault, log = referee.faults.get(slot), referee.logs[slot]
        statuses.append(
            {"slot": slot, "state": "exited", "exit_code": int(bool(fault)), "reason": fault}
        )
        printed = "" if log.closed else log.getvalue()
        ending = played.log_endings.get(slot, "")
        yield f"logs/policy_agent_{slot}.log", printed + "\n" * (printed[-1:] not in "\n") + ending
    for slot, artifact in played.artifacts.items():
        yield f"policy_artifact_{slot}.zip", artifact
    yield "logs/game.log", played.game_log
    yield "player_status.json", json.dumps({"schema_version": "1", "players": statuses})
    yield "replay", played.replay
    yield "results.json", json.dumps(played.results)
