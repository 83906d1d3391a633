"""How long episodes take on this machine: measured as they are played, and assumed until then."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from filmroom._util.files import read_json, write_atomically
from filmroom.loop.design import Design
from filmroom.policies.version import PolicyVersion

SCREEN_SUFFIX = "-screen"
_EPISODE = ""  # the key of an episode's own cost. The others are names of process policies
_ASSUMED_EPISODE_SECONDS, _ASSUMED_SEAT_SECONDS = 0.2, 25.0
_REMEMBERED = 100  # so that the mean follows a player that has become slower


class TimeEstimate(NamedTuple):
    """The elapsed seconds that each episode adds. `basis` is `measured` or `assumed`."""

    seconds: float
    basis: str


class Durations:
    """Mean seconds of one worker, for an episode and for each process policy's seat in it.

    Args:
        path: Where they are kept.
        workers: How many episodes are played at once.
        is_builtin: Whether they are played on a built-in engine. If not, nothing is assumed.
    """

    def __init__(self, path: Path, workers: int, is_builtin: bool) -> None:
        self._path, self._workers, self._is_builtin = path, workers, is_builtin

    def _means(self) -> dict[str, list[float]]:
        """Each key's mean, and the number of measurements behind it."""
        return dict(read_json(self._path)) if self._path.exists() else {}

    def note_seats(self, policy: str, seconds: Sequence[float]) -> None:
        """Records the seconds that each seat of a process policy took."""
        self._note(policy.removesuffix(SCREEN_SUFFIX), sum(seconds), len(seconds))

    def note_batch(self, seconds: float, episodes: int) -> None:
        """Records the elapsed time of a batch in which no seat was timed."""
        if episodes >= self._workers * (10 if self._is_builtin else 1):
            self._note(_EPISODE, seconds * self._workers, episodes)

    def _note(self, key: str, total: float, count: int) -> None:
        means = self._means()
        mean, known = means.get(key, (0, 0))
        means[key] = [(mean * known + total) / (known + count), min(known + count, _REMEMBERED)]
        write_atomically(self._path, json.dumps(means))

    def estimate(
        self, design: Design, policy: str, find: Callable[[str], PolicyVersion]
    ) -> TimeEstimate | None:
        """Returns the time of one episode of this policy and design, or None if it is unknown."""
        means = self._means()
        if not self._is_builtin:
            mean = means.get(_EPISODE)
            return TimeEstimate(mean[0] / self._workers, "measured") if mean else None
        seats = design.expected_seats(policy).items()
        costs = [(find(label).name, n) for label, n in seats if find(label).build.program]
        seconds = means.get(_EPISODE, [_ASSUMED_EPISODE_SECONDS])[0]
        seconds += sum(n * means.get(name, [_ASSUMED_SEAT_SECONDS])[0] for name, n in costs)
        known = means.keys() >= ({name for name, _ in costs} or {_EPISODE})
        return TimeEstimate(seconds / self._workers, "measured" if known else "assumed")
