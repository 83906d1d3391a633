"""Playing episodes on a game's built-in engine."""

import gc
import json
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

from filmroom.errors import InputError
from filmroom.executors.protocol import Executor, Failure, JobFiles
from filmroom.plugin.engine import FolderEngine, PlayedEpisode, PolicyCaller, ProcessEngine
from filmroom.plugin.protocol import Game, engine_of
from filmroom.plugin.registry import load_game
from filmroom.policies.copies import NoCopyError, stored_copy
from filmroom.runners.failures import keep_traceback, record_failure, stop_if_out_of_space
from filmroom.runners.isolation import NO_REPEAT, Watch
from filmroom.runners.lockstep.settings import PlayerSettings
from filmroom.runners.policy_caller import FatalCall, TimedPolicyCaller, last_call
from filmroom.wire.experiments import FINDINGS_FILE
from filmroom.wire.jobs import EpisodeJob, EpisodeOutcome, PolicyBuild
from filmroom.wire.layout import PLAYER_STATUS

_MARK_FILE = ".call"
_WRITE_BUFFER_BYTES = 4096  # naming a size spares a system call for each file
_MOST_LOSSES = 3  # of a worker process, before a seat or else the machine is blamed
_LARGE_FOLDER_CHARACTERS = 2**20
_OR_ANOTHER = "or another in its game "
# The policies that this worker has watched, each in a role, and what it has found wrong with them.
_checked: set[tuple[Path, str | int]] = set()
_warnings = defaultdict[Path, dict[str, None]](dict)
_Statuses = Mapping[int, dict[str, Any]]


@dataclass(frozen=True)
class _Attempt:
    job: EpisodeJob
    folder: Path
    limit_seconds: float
    players: PlayerSettings
    fatal: dict[int, FatalCall] = field(default_factory=dict)
    losses: tuple[tuple[int, int] | None, ...] = ()  # the slot and call in each worker's death
    has_weights: bool = False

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
        attempts, copied = {}, set[str]()
        for index, (job, folder) in enumerate(jobs):
            try:
                for seat in job.seats:
                    check_builtin_policy(load_game(job.game), seat.policy, seat.build)
                attempts[index] = self._first_attempt(job, folder, copied)
            except InputError as error:
                yield index, record_failure(folder, "config_error", str(error))
        while attempts:
            indices, again = list(attempts), {}
            for place, result in self._executor.map(_play, list(attempts.values())):
                index, attempt = indices[place], attempts[indices[place]]
                if result is None:
                    again[index] = replace(attempt, job=jobs[index][0])
                elif not isinstance(result, Failure):
                    yield index, result
                elif result.lost and (retry := _after_loss(attempt, result)):
                    again[index] = retry
                else:
                    yield index, _failed(attempt.folder, result)
            attempts = again

    def _first_attempt(self, job: EpisodeJob, folder: Path, copied: set[str]) -> _Attempt:
        """Leaves out the files of folders, which are slow to send. Workers read the stored copy."""
        size = 0
        for seat in job.seats:
            if files := seat.build.folder:
                size += sum(len(file.content) for file in files.snapshot.values())
                if files.digest not in copied:
                    stored_copy(seat.build)
                    copied.add(files.digest)
        if size:
            seats = [s.model_copy(update={"build": s.build.without_files()}) for s in job.seats]
            job = job.model_copy(update={"seats": seats})
        attempt = _Attempt(job, folder.absolute(), self._limit_seconds, self._players)
        return replace(attempt, has_weights=True) if size > _LARGE_FOLDER_CHARACTERS else attempt


def check_builtin_policy(game: Game, label: str, build: PolicyBuild) -> None:
    """Raises `InputError` for a policy that a built-in engine cannot play."""
    if build.folder and not isinstance(game.engine, FolderEngine):
        raise InputError(f"{label} is a folder, which the engine of {game.name} cannot play.")
    if build.program and not build.program.command:
        raise InputError(f"{label} has no command. Give it one in its .toml file.")
    if build.program and not isinstance(game.engine, ProcessEngine):
        raise InputError(
            f"{label} runs as a process, so it cannot play on the built-in engine. In "
            "filmroom.toml, give [process] the command of the real game, or set a hosted platform."
        )


def _after_loss(attempt: _Attempt, failure: Failure) -> _Attempt | None:
    """Returns the attempt to make after a worker process died, or None to give up.

    A process may be killed from outside, so one death blames nobody. Games repeat exactly, so a
    policy call that kills the process a second time is skipped from then on.
    """
    call, seats = last_call(attempt.folder / _MARK_FILE), attempt.job.seats
    losses = (*attempt.losses, call)
    if call:
        slot, number = call
        is_known = any(seats[other].build == seats[slot].build for other in attempt.fatal)
        in_seat = sum(each is not None and each[0] == slot for each in losses)
        if is_known or call in attempt.losses or in_seat >= _MOST_LOSSES:
            if len(losses) > _MOST_LOSSES * (len(seats) + 1):
                return None
            fatal = attempt.fatal | {slot: FatalCall(number, failure.traceback)}
            return replace(attempt, fatal=fatal, losses=losses)
    unexplained = sum(each is None or each[0] not in attempt.fatal for each in losses)
    return replace(attempt, losses=losses) if unexplained < _MOST_LOSSES else None


def _failed(folder: Path, failure: Failure) -> EpisodeOutcome:
    stop_if_out_of_space(failure)
    (folder / _MARK_FILE).unlink(missing_ok=True)
    keep_traceback(folder, failure)
    return record_failure(folder, "worker_error" if failure.lost else "game_error", failure.message)


@cache
def _warm_up(name: str, config: str, with_frames: bool) -> None:
    engine = engine_of(load_game(name))
    engine.warm_up(json.loads(config))
    if with_frames and isinstance(engine, ProcessEngine):
        engine.warm_up_frames(json.loads(config))


@lru_cache(maxsize=256)
def _pinned_roles(name: str, config: str) -> list[str | None]:
    return load_game(name).setup.pinned_roles(json.loads(config))


def _play(attempt: _Attempt) -> EpisodeOutcome | None:
    """Plays one episode in a worker, and writes its evidence.

    Returns None if the job must be sent again with its policies' files, which this machine lacks.
    """
    builds = enumerate(seat.build for seat in attempt.job.seats)
    try:
        copies = {
            slot: stored_copy(build)
            for slot, build in builds
            if build.folder or (build.source and "house" not in build.environment)
        }
    except NoCopyError:
        return None
    if attempt.has_weights:
        gc.collect()  # earlier seats' modules hold their weights until then
    job, folder, engine = attempt.job, attempt.folder, engine_of(load_game(attempt.job.game))
    has_processes = any(seat.build.program for seat in job.seats)
    _warm_up(job.game, json.dumps(job.config), has_processes)
    (folder / "logs").mkdir(parents=True, exist_ok=True)
    if not (has_processes and isinstance(engine, ProcessEngine)):
        play = partial(engine.play, job)
        return _save(folder, *_play_checked(attempt, copies, play, repeatable=True), {})

    from filmroom.runners.lockstep.episode import ProcessPlayers
    from filmroom.runners.process.outputs import EpisodeError

    with ProcessPlayers(job, engine, attempt.players) as players:
        try:
            players.connect()
        except EpisodeError as error:
            (folder / PLAYER_STATUS).write_text(_status_file(players.collect(folder)))
            return record_failure(folder, error.kind, str(error), error.seat)
        played, caller = _play_checked(
            attempt,
            copies,
            lambda caller: engine.play_connected(job, caller, players.connections),
            repeatable=False,
        )
        players.say_goodbye()
        return _save(folder, played, caller, players.collect(folder))


def _play_checked(
    attempt: _Attempt,
    own: Mapping[int, Path],
    play: Callable[[PolicyCaller], PlayedEpisode],
    *,
    repeatable: bool,
) -> tuple[PlayedEpisode, TimedPolicyCaller]:
    """Calls `play` under the time limit, and checks the policies that are new to this worker.

    In a policy's first game in each role, it is watched for state that it keeps between games.
    If the game is `repeatable`, it is also played twice, to see whether the replays are equal.
    `own` has the stored files of each seat that is neither the house's nor a process.
    """
    job = attempt.job
    roles = _pinned_roles(job.game, json.dumps(job.config)) if own else []
    # Where roles are assigned at random, four different games stand in for all the roles.
    cases = {n: (source, [*roles[n : n + 1], None][0] or job.seed % 4) for n, source in own.items()}
    new = [slot for slot, case in cases.items() if case not in _checked]

    def play_once() -> tuple[PlayedEpisode, TimedPolicyCaller, Watch]:
        random.seed(str(job.seed))  # for policies that forget to use their own generator
        timed = TimedPolicyCaller(attempt.folder / _MARK_FILE, attempt.limit_seconds, attempt.fatal)
        with Watch(timed, own, new) as watching, timed:
            return play(watching if new else timed), timed, watching

    played, caller, watch = play_once()
    if new and not caller.faults:
        _checked.update(cases.values())
        if repeatable:
            again, second, later = play_once()
            alone = len(set(own.values())) == 1
            for slot in new:
                watch.warnings[slot] |= later.warnings[slot]
                if again.replay != played.replay and not second.faults:
                    watch.warnings[slot][NO_REPEAT if alone else _OR_ANOTHER + NO_REPEAT] = None
    for slot, source in own.items():  # the check runs once, but later batches need its warnings too
        _warnings[source] |= watch.warnings[slot]
        for text in _warnings[source]:
            caller.warn(slot, text)
    return played, caller


def _save(
    folder: Path, played: PlayedEpisode, caller: TimedPolicyCaller, processes: _Statuses
) -> EpisodeOutcome:
    """Writes the evidence. The logs and artifacts of the `processes` are there already."""
    for name, content in _files(played, caller, processes):
        with open(f"{folder}/{name}", "wb", _WRITE_BUFFER_BYTES) as file:  # noqa: PTH123 - quicker
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
    return EpisodeOutcome(scores=played.results["scores"])


def _files(
    played: PlayedEpisode, caller: TimedPolicyCaller, processes: _Statuses
) -> Iterator[tuple[str, str | bytes]]:
    statuses = dict(processes)
    for slot in sorted({*range(len(played.results["scores"])), *caller.faults}):
        if slot in processes:
            continue
        fault, log = caller.faults.get(slot), caller.logs[slot]
        code = int(bool(fault))
        statuses[slot] = {"slot": slot, "state": "exited", "exit_code": code, "reason": fault}
        if slot in caller.warned:
            statuses[slot]["log_has_warnings"] = True
        printed = "" if log.closed else log.getvalue()
        if printed and not printed.endswith("\n"):
            printed += "\n"
        yield f"logs/policy_agent_{slot}.log", printed + played.log_endings.get(slot, "")
    for slot, artifact in played.artifacts.items():
        yield f"policy_artifact_{slot}.zip", artifact
    yield "logs/game.log", played.game_log
    yield PLAYER_STATUS, _status_file(statuses)
    if played.findings:
        yield FINDINGS_FILE, json.dumps(played.findings)
    yield "replay", played.replay
    yield "results.json", json.dumps(played.results)


def _status_file(statuses: _Statuses) -> str:
    return json.dumps({"schema_version": "1", "players": [statuses[n] for n in sorted(statuses)]})
