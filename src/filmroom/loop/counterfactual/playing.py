"""Playing experiments on the built-in engine. Their games are altered, so none is imported."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from filmroom._util.files import read_json
from filmroom.errors import FilmroomError
from filmroom.loop.play.seat_reports import seat_reports
from filmroom.loop.progress import Listener, StepProgress
from filmroom.plugin.experiments import ExperimentEngine
from filmroom.plugin.protocol import Game
from filmroom.runners.protocol import Runner
from filmroom.wire.experiments import FINDINGS_FILE, ExperimentJob
from filmroom.wire.layout import file_name

_MOST_AT_ONCE = 400  # whose files are on disk together


class Result(NamedTuple):
    """One experiment's replay, and its findings as `ExperimentJob` describes them."""

    replay: bytes
    wins: list[bool]
    was_done: bool | None
    actions: dict[str, list[list[Any]]]


@dataclass
class Experiments:
    """Plays the experiments of one command.

    Attributes:
        played: How many episodes it has played.
    """

    game: Game
    engine: ExperimentEngine
    runner: Runner
    scratch: Path
    listener: Listener
    played: int = 0
    _failures: Counter[str] = field(default_factory=Counter)
    _first_failure: dict[str, str] = field(default_factory=dict)
    _warnings: dict[str, None] = field(default_factory=dict)

    def play(
        self, jobs: Sequence[ExperimentJob], title: str, total: int | None = None
    ) -> list[Result]:
        """Returns each job's result. `total` is how many the whole command may play.

        Raises:
            FilmroomError: An episode gave no result. Leaving it out could bias the answer.
        """
        results: dict[int, Result] = {}
        total = total or self.played + len(jobs)
        for start in range(0, len(jobs), _MOST_AT_ONCE):
            with tempfile.TemporaryDirectory(dir=self.scratch, prefix="experiments-") as scratch:
                some = enumerate(jobs[start : start + _MOST_AT_ONCE])
                work = [(job, Path(scratch, str(place))) for place, job in some]
                for place, outcome in self.runner.run(work):
                    if outcome.scores is None:
                        raise FilmroomError(f"An episode of the experiment failed: {outcome.error}")
                    results[start + place] = self._result(*work[place])
                    self.played += 1
                    self.listener(StepProgress(title, self.played, total))
        return [results[place] for place in range(len(jobs))]

    def _result(self, job: ExperimentJob, folder: Path) -> Result:
        for report in seat_reports(folder, {n: seat.policy for n, seat in enumerate(job.seats)}):
            self._warnings |= dict.fromkeys(f"{report.policy} {text}" for text in report.warnings)
            if report.has_failed:
                self._failures[report.policy] += 1
                cause = f"{report.status.get('reason')}.{report.log_ending}"
                self._first_failure.setdefault(report.policy, cause)
        return Result(
            (folder / file_name("replay")).read_bytes(), **read_json(folder / FINDINGS_FILE)
        )

    @property
    def warnings(self) -> list[str]:
        """What was wrong with the policies."""
        return [
            *(
                f"{policy} crashed in {count:,} of its seats, which then stood still. The first "
                f"time, it {self._first_failure[policy]}"
                for policy, count in self._failures.items()
            ),
            *self._warnings,
        ]
