"""What a lab's pages share from one request to the next."""

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from cachetools import LRUCache, cached

from filmroom.analysis.scenes import Scene, scene_of
from filmroom.analysis.scope import Selection, select
from filmroom.analysis.win_model import Unfitted, WinModel, models_of
from filmroom.lab.parts import LabParts
from filmroom.lab.reading import ReadingParts
from filmroom.lab.reporting import report_of
from filmroom.report.page import Report
from filmroom.warehouse.importer import Importer
from filmroom.warehouse.snapshot import Follower, Layer, Listing, Snapshot
from filmroom.web.addresses import Addresses
from filmroom.web.forks import ForkQueue
from filmroom.web.running import RunningTests

_Value = TypeVar("_Value")
OWNER = "me"
_MOST_KEPT = 32
# A campaign adds episodes every few seconds, and fitting takes about as long.
_MODEL_SECONDS = 300
_NOT_YET = Unfitted("The win chance is not fitted yet. It shows on the game's own page.")
_INPUTS = ("record/*.json", "record/[!p]*/**/*.json", "diagnoses/*.json", "metrics/*")


class _Fit(NamedTuple):
    model: WinModel | Unfitted
    at: float


class LabView:
    """The lab as one user sees it at one moment. What is worked out from it is kept.

    Attributes:
        user: Who has signed in. None in `filmroom view`.
        notice: Something to say at the top of each page.
    """

    def __init__(
        self, lab: LabParts, snapshot: Snapshot, user: str | None, fits: dict[str | None, _Fit]
    ) -> None:
        self._lab, self.snapshot, self.user, self._fits = lab, snapshot, user, fits
        self.parts = ReadingParts(lab, snapshot, None if user == OWNER else user)
        self.parts.win_models, self._fit = self._exact_model, models_of(snapshot)
        self.notice: str | None = None
        keeping = cached(LRUCache(_MOST_KEPT), lambda key, _: key, condition=threading.Condition())
        self._kept: Callable[[Hashable, Callable[[], Any]], Any] = keeping(lambda _, make: make())

    def kept(self, key: Hashable, make: Callable[[], _Value]) -> _Value:
        """Returns what `make` gives. Requests that ask at the same time share one call."""
        value: _Value = self._kept(key, make)
        return value

    @property
    def selection(self) -> Selection:
        return self.kept("selection", lambda: select(self.snapshot))

    def parts_for(self, episode_id: str) -> ReadingParts:
        """The parts, with the evidence of the warehouse that this episode is from."""
        parts = ReadingParts(self._lab, self.snapshot, self.parts.guest)
        source = self.snapshot.source_of(episode_id) or self.snapshot
        parts.importer = Importer(self.snapshot, source.root.with_name("evidence"), parts.pool)
        return parts

    def report(self, policy: str | None = None) -> Report:
        return self.kept(
            ("report", policy), lambda: report_of(self.parts, policy, links=Addresses())
        )

    def scene(self, episode_id: str, *, at_once: bool = False) -> Scene:
        """The viewer's data. `at_once` leaves out the win chance, if that has yet to be fitted."""
        return scene_of(
            self.snapshot, episode_id, self._any_model if at_once else self.recent_model
        )

    def recent_model(self, config: str | None) -> WinModel | Unfitted:
        """A win model that may lack the last few minutes' episodes."""
        fit = self._fits.get(config)
        if fit and isinstance(fit.model, WinModel) and time.monotonic() - fit.at < _MODEL_SECONDS:
            return fit.model
        return self._exact_model(config)

    def _any_model(self, config: str | None) -> WinModel | Unfitted:
        return self._fits[config].model if config in self._fits else _NOT_YET

    def _exact_model(self, config: str | None) -> WinModel | Unfitted:
        model = self.kept(("model", config), lambda: self._fit(config))
        self._fits[config] = _Fit(model, time.monotonic())
        return model


class Site:
    """An open lab that is being served. It owns the lab's parts, and closes them."""

    def __init__(self, lab: LabParts) -> None:
        self.lab, self.follower = lab, Follower(lab.warehouse)
        self.forks, self.running = ForkQueue(lab), RunningTests(lab)
        self._views: dict[str | None, tuple[Hashable, LabView]] = {}
        self._fits: dict[str | None, dict[str | None, _Fit]] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        self.forks.close()
        self.lab.close()

    def view(self) -> LabView:
        """The whole lab as it is now."""
        listing = self.follower.now()
        return self.view_for(None, [listing], lambda: Snapshot(Layer(listing)))

    def view_for(
        self,
        user: str | None,
        listings: list[Listing],
        snapshot: Callable[[], Snapshot],
        rules: Hashable = None,
    ) -> LabView:
        """The user's last view, unless the listings, their `rules` or the lab's files changed."""
        state = (*(each.parts for each in listings), rules, *_changes_in(self.lab.root))
        with self._lock:
            if user not in self._views or self._views[user][0] != state:
                fits = self._fits.setdefault(user, {})
                self._views[user] = state, LabView(self.lab, snapshot(), user, fits)
            return self._views[user][1]


def _changes_in(root: Path) -> Iterator[tuple[Path, int]]:
    for path in sorted(path for pattern in _INPUTS for path in root.glob(pattern)):
        try:
            yield path, path.stat().st_mtime_ns
        except FileNotFoundError:  # a draft, which has just been renamed
            continue
