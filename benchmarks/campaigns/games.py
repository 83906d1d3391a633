"""The starter lab's games, seated as its evals seat them, but with nothing stored or imported."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from filmroom import Lab
from filmroom.executors.pool import ProcessPool
from filmroom.loop.design import PlannedArm
from filmroom.plugin.registry import load_game
from filmroom.wire.jobs import EpisodeJob, KnobValue, SeatJob

Knobs = Mapping[str, KnobValue]
_CHUNK = 10


class _DirectCaller:
    """Calls policies with no time limit and no error handling, as these are known not to fail."""

    faults: ClassVar[dict[int, str]] = {}

    def call(self, slot: int, action: Callable[..., Any], *arguments: Any) -> Any:
        return action(*arguments)


def _wins(jobs: list[tuple[EpisodeJob, int]]) -> list[bool]:
    game = load_game("crewrift")
    return [game.engine.play(job, _DirectCaller()).results["win"][slot] for job, slot in jobs]


class Games:
    """Plays the starter against the house, in `seats` seats a game: by default, the lab's four."""

    def __init__(self, folder: Path, seats: int | None = None) -> None:
        root = folder / "starter"
        with Lab(root) if root.exists() else Lab.init(root) as lab:
            self._design, self._game = lab._parts.context.design(), load_game("crewrift")
            self.builds = {policy.label: policy.build for policy in lab.policies()}
            self.specs = lab.knobs("starter:v1")
        if seats:
            self._design = self._design.model_copy(update={"seats": seats})
        self.start = self.builds["starter:v1"].knobs
        self.shares = self._design.role_shares()
        self._pool = ProcessPool()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()

    def seats(self, role: str) -> int:
        return self._design.seats_held(role)

    def wins(self, policy: Knobs | str, role: str, episodes: int, seed: int) -> np.ndarray:
        """Whether a version, or the starter with these knobs, won each of that many games."""
        tested = self.builds[policy if isinstance(policy, str) else "starter:v1"]
        if not isinstance(policy, str):
            tested = tested.model_copy(update={"knobs": dict(policy)})
        builds = self.builds | {"tested": tested}
        design = self._design.with_cells({"house": 1}, {role: 1})
        jobs = []
        for plan in design.plans(
            self._game, seed, range(episodes), [PlannedArm("arm", "tested")], ""
        ):
            seats = [SeatJob(policy=label, build=builds[label]) for label in plan.roster]
            job = EpisodeJob(game="crewrift", config=plan.config, seed=plan.seed, seats=seats)
            jobs.append((job, plan.roster.index("tested")))
        chunks = [jobs[start : start + _CHUNK] for start in range(0, len(jobs), _CHUNK)]
        played = sorted(self._pool.map(_wins, chunks), key=lambda result: result[0])
        return np.array([won for _, chunk in played for won in chunk], dtype=float)
