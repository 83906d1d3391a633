"""The tests that have been started and have no verdict yet, with how far they have come."""

import threading
import time
from dataclasses import dataclass

from filmroom._util.units import subject
from filmroom.errors import InputError
from filmroom.lab.parts import LabParts
from filmroom.lab.reading import ReadingParts
from filmroom.loop.experiment.interim import Interim
from filmroom.loop.record.entries import Registration
from filmroom.loop.record.folder import RegisteredTest
from filmroom.stats.verdicts import Decision

# The record's lock would tell whether a test runs, but taking it could turn a campaign away.
_QUIET_SECONDS, _QUIET_LAUNCHES = 120, 4


@dataclass(frozen=True)
class RunningTest:
    """A test in progress. `charts.html` draws it as it draws a finding.

    Attributes:
        decision: Of the leading candidate. None until the first launch has been imported.
        effect: The effect that the test looks for.
        seconds_left: If it spends its whole budget. None where that is not known.
        quiet_seconds: How long ago it last launched episodes, if that suggests it was stopped.
        command: The one that resumes it.
    """

    number: int
    name: str
    measured: str
    unit: str
    effect: float
    higher_is_better: bool
    decision: Decision | None
    episodes: int
    episodes_left: int
    seconds_left: float | None
    quiet_seconds: float | None
    command: str


def measured_by(registration: Registration) -> str:
    """A test's primary metric in words, such as "win rate as crew"."""
    roles = {stratum.role for stratum in registration.primary.strata}
    return subject(registration.primary.metric, roles.pop() if len(roles) == 1 else None)


def is_unfinished(test: RegisteredTest) -> bool:
    """Whether it has launched episodes that no verdict has read."""
    outcome, is_replaced = test.outcome, test.latest("successor", None)
    return not is_replaced and test.episodes > (outcome.episodes if outcome else 0)


class RunningTests:
    """Follows a lab's unfinished tests."""

    def __init__(self, lab: LabParts) -> None:
        self._lab, self._lock = lab, threading.Lock()
        self._followed: dict[str, Interim] = {}

    def now(self, parts: ReadingParts) -> list[RunningTest]:
        """Those of the latest campaign, as far as `parts` has their episodes."""
        campaigns = parts.record.campaigns()
        if not campaigns:
            return []
        tests = list(filter(is_unfinished, parts.record.tests(campaigns[-1])))
        with self._lock:
            for digest in self._followed.keys() - {test.digest for test in tests}:
                del self._followed[digest]
            return [self._progress(parts, test) for test in tests]

    def _progress(self, parts: ReadingParts, test: RegisteredTest) -> RunningTest:
        registration, result, episodes = test.registration, None, 0
        if launches := test.launches:
            if test.digest not in self._followed:
                context = ReadingParts(self._lab, self._lab.warehouse).context
                self._followed[test.digest] = Interim(context, test)
            (interim := self._followed[test.digest]).update(parts.warehouse)
            smoke = test.smoke
            result, episodes = interim.result, interim.episodes + (smoke.episodes if smoke else 0)
        left = max(test.latest("budget", registration.budget) - episodes, 0)
        each = _seconds_an_episode(parts, test)
        patience = _QUIET_LAUNCHES * (each or 0) * (launches[-1] if launches else test).episodes
        files = parts.record.folder.glob(f"tests/{registration.number:03}-*/*.json")
        quiet = time.time() - max(file.stat().st_mtime for file in files)
        return RunningTest(
            registration.number,
            registration.name,
            measured_by(registration),
            result.unit if result else "",
            registration.rule.delta,
            registration.primary.higher_is_better,
            result.decision if result else None,
            episodes,
            left,
            each and each * left,
            quiet if quiet > max(_QUIET_SECONDS, patience) else None,
            "filmroom optimize"
            if registration.proposer
            else f"filmroom hypothesis test {registration.name}",
        )


def _seconds_an_episode(parts: ReadingParts, test: RegisteredTest) -> float | None:
    try:
        time = parts.context.time_of_an_episode(
            test.registration.design, test.registration.baseline
        )
    except InputError:  # the record lacks an opponent's version
        return None
    return time.seconds if time and time.basis == "measured" else None
