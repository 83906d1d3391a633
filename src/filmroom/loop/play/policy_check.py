"""`policy check`: playing one game twice, to find what is wrong with a policy."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from filmroom._util.files import remove
from filmroom._util.files.lines import last_lines
from filmroom.errors import FilmroomError
from filmroom.loop.play.seat_reports import SeatReport, seat_reports
from filmroom.loop.progress import Listener, StepProgress
from filmroom.plugin.engine import ProcessEngine
from filmroom.plugin.streams import filled
from filmroom.runners.isolation import NO_REPEAT
from filmroom.runners.lockstep.settings import LATE_ANSWERS
from filmroom.runners.protocol import Runner
from filmroom.wire.jobs import NEVER_CONNECTED, EpisodeJob, PolicyBuild
from filmroom.wire.layout import file_name

_SLOW_START_SECONDS = 5
_MISSING_MODULE = re.compile(r"(?:ModuleNotFoundError: |: )No module named '?([\w.]+)")
_OTHER_PYTHON = re.compile(
    r"SyntaxError: .*|.*SRE module mismatch|ImportError: cannot import name '\w+' from '(\w+)'"
    r"|AttributeError: module '(\w+)' has no attribute '\w+'|.*[Rr]equires? Python.*"
)


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong, and what to do about it."""

    kind: str
    detail: str


@dataclass(frozen=True)
class PolicyCheck:
    """The result of playing one game twice with a policy.

    Attributes:
        repeats: Whether both games gave the same replay. None if the policy failed in either.
        seconds: How long the second game took, for a process policy.
        folder: Where the files of both games are.
    """

    policy: str
    ok: bool
    repeats: bool | None
    findings: list[Problem]
    seconds: float | None
    folder: str


def check_policy(
    engine: ProcessEngine, job: EpisodeJob, runner: Runner, folder: Path, listener: Listener
) -> PolicyCheck:
    """Checks the policy in seat 0. The evidence of an earlier check in `folder` is replaced."""
    name, build = job.seats[0].policy, job.seats[0].build
    remove(folder, inside=folder.parent)
    reports: list[SeatReport] = []
    for number in (1, 2):
        listener(StepProgress(f"Checking {name}", number - 1, 2))
        [(_, outcome)] = runner.run([(job, played := folder / f"game-{number}")])
        if outcome.error_type not in (None, "player_error"):
            raise FilmroomError(f"The game could not be played: {outcome.error}")
        reports += seat_reports(played, {0: name})
        if reports[-1].has_failed:
            return PolicyCheck(name, False, None, [_failure(reports[-1], build)], None, str(folder))
    first, second = ((report.folder / file_name("replay")).read_bytes() for report in reports)
    findings = [Problem(kind, f"It {fault}") for kind, fault in engine.check_play(first).items()]
    findings += _warnings_and_slow_start(reports, build)
    if first != second and not (build.program and build.program.paced):
        findings.append(Problem("no_repeat", _why_no_repeat(build)))
    seconds = reports[1].status.get("seconds")
    return PolicyCheck(name, not findings, first == second, findings, seconds, str(folder))


def _failure(report: SeatReport, build: PolicyBuild) -> Problem:
    reason, log = report.status["reason"], report.folder / file_name("player_logs", 0)
    if not build.program:
        return Problem("crash", f"It {reason}.{report.log_ending}")
    python = filled(build.program.command[0], {"python": sys.executable})
    if not Path(python).name.startswith("python"):
        python = "its Python"
    for line in reversed(last_lines(log)):
        if found := _MISSING_MODULE.search(line):
            detail = (
                f"It imports {found[1]}, which {python} does not have. Install the package that "
                "provides it there, or, if it is the player's own, add it to the policy's `files`."
            )
            return Problem("missing_package", detail)
        found = _OTHER_PYTHON.match(line)
        if found and (found[1] or found[2] or "sys") in sys.stdlib_module_names:
            detail = (
                f"It looks written for another version of Python than {python}. Put the right "
                f"one first in the policy's `command`.{report.log_ending}"
            )
            return Problem("wrong_python", detail)
    kind = "never_connects" if reason.startswith(NEVER_CONNECTED) else "crash"
    return Problem(kind, f"It {reason}.{report.log_ending}")


def _warnings_and_slow_start(reports: list[SeatReport], build: PolicyBuild) -> Iterator[Problem]:
    warnings = (text for report in reports for text in report.warnings if NO_REPEAT not in text)
    for text in dict.fromkeys(warnings):
        yield Problem("late_answers" if text == LATE_ANSWERS else "warning", f"It {text}")
    status = reports[1].status  # the first also pays for what is kept between games
    if build.program and (seconds := status["startup_seconds"]) >= _SLOW_START_SECONDS:
        detail = f"It spends {seconds:.0f} s on start-up in every game."
        if slow := [*dict.fromkeys([*(build.program.cache or ()), *status.get("slow_calls", ())])]:
            names = ", ".join(f'"{name}"' for name in slow)
            detail += (
                " To keep the results of its slow functions between games, put this at the top of "
                f"its file, and check again:\n    cache = [{names}]"
            )
        yield Problem("slow_start", detail)


def _why_no_repeat(build: PolicyBuild) -> str:
    advice = "Draw from `self.rng` alone."
    if build.program:
        advice = "Look for the clock, a thread, or randomness not seeded from $FILMROOM_SEED."
        if build.program.cache:
            advice += " A function in `cache` must do nothing but give its result."
    return (
        "The same seed gave two different games. Tests of it stay valid, but need many more "
        f"episodes. {advice}"
    )
