"""The `Runner`: each episode is one job, with all its processes on that worker's machine."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from filmroom.errors import InputError
from filmroom.executors.protocol import Executor, Failure, JobFiles
from filmroom.plugin.options import GameLaunch
from filmroom.runners.failures import record_failure, stop_if_out_of_space
from filmroom.wire.jobs import EpisodeJob, EpisodeOutcome, PolicyBuild

_ATTEMPTS = 2  # of an episode whose worker was lost


@dataclass(frozen=True)
class _Attempt:
    launch: GameLaunch
    job: EpisodeJob
    folder: Path

    def files(self) -> JobFiles:
        return JobFiles(writes=[self.folder])


class ProcessRunner:
    """A `Runner` for any game. No process outlives its episode, or the worker that plays it."""

    def __init__(self, executor: Executor, launch: GameLaunch) -> None:
        self._executor, self._launch = executor, launch

    def run(self, jobs: Sequence[tuple[EpisodeJob, Path]]) -> Iterator[tuple[int, EpisodeOutcome]]:
        """See `Runner.run`."""
        waiting = list(range(len(jobs)))
        for attempts_left in reversed(range(_ATTEMPTS)):
            indices, waiting = waiting, []
            attempts = [_Attempt(self._launch, jobs[n][0], jobs[n][1].absolute()) for n in indices]
            for place, result in self._executor.map(_play, attempts) if attempts else ():
                if not isinstance(result, Failure):
                    yield indices[place], result
                elif result.lost and attempts_left:
                    waiting.append(indices[place])
                else:
                    stop_if_out_of_space(result)
                    folder = attempts[place].folder
                    yield indices[place], record_failure(folder, "worker_error", result.message)


def check_process_policy(launch: GameLaunch, label: str, build: PolicyBuild) -> None:
    """Raises `InputError` unless this game can be started, and this policy seated in it."""
    if launch.manifest and launch.manifest.game.task_environments:
        raise InputError("This game has task_environments, which only the hosted service offers.")
    if not launch.command:
        raise InputError(
            "The manifest does not say how to start the game outside its image. "
            "Set `command` under [process] in filmroom.toml."
        )
    if build.program is None:
        raise InputError(
            f"{label} is written for the built-in engine, and this lab runs the real game. "
            "Seat policies that are described in .toml files, in [fields] too."
        )
    if launch.hosts_players and not build.program.file:
        raise InputError(f"This game hosts its players, and {label} names no `file` to hand it.")
    if not launch.hosts_players and not build.program.command:
        raise InputError(
            f"{label} has no command. Give it one in its .toml file, or, for one of the "
            "manifest's players, under [process.players] in filmroom.toml."
        )


def _play(attempt: _Attempt) -> EpisodeOutcome:
    from filmroom.runners.process.episode import play

    try:
        for seat in attempt.job.seats:
            check_process_policy(attempt.launch, seat.policy, seat.build)
        return play(attempt.launch, attempt.job, attempt.folder)
    except InputError as error:
        return record_failure(attempt.folder, "config_error", str(error))
