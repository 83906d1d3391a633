"""Moments to watch, and the viewer's pages that the static file holds for them."""

from dataclasses import dataclass, field, replace

from filmroom.analysis.moments import Case, noted
from filmroom.analysis.scenes import Scene, scene_of
from filmroom.analysis.win_model import Models
from filmroom.errors import FilmroomError
from filmroom.report.viewer_page import single_page
from filmroom.warehouse.store import Warehouse

_LEAD_IN_TICKS = 72


@dataclass(frozen=True)
class Clip:
    """A moment from one seat's view, and what happens there. `tick` is None with no replay."""

    episode_id: str
    slot: int
    tick: int | None
    what: str = ""

    @property
    def start(self) -> int | None:
        """Where to begin playing."""
        return None if self.tick is None else max(self.tick - _LEAD_IN_TICKS, 0)

    def by(self, policy: str, explained: str) -> "Clip":
        """The same clip, saying whose seat it is if that is not the policy being explained."""
        what = f"This is {policy}, for comparison. {self.what}".strip()
        return self if policy == explained else replace(self, what=what)


def told(warehouse: Warehouse, clips: list[Clip]) -> list[Clip]:
    """Returns the clips with what happens in each, and what the seat believed at a vote."""
    cases = noted(warehouse, [Case(clip.episode_id, clip.slot, clip.tick, 1) for clip in clips])
    return [
        replace(clip, what=f"{clip.what} {case.belief}".strip() if clip.what else case.what or "")
        for clip, case in zip(clips, cases, strict=True)
    ]


@dataclass
class ClipPages:
    """Makes the pages, and keeps the reasons why any could not be made."""

    warehouse: Warehouse
    models: Models
    problems: set[str] = field(default_factory=set)
    _scenes: dict[str, Scene | None] = field(default_factory=dict)

    def page(self, clip: Clip) -> str | None:
        """Returns a page that opens just before the moment, or None if there is nothing to play."""
        if clip.tick is None or (viewer := self.warehouse.game.viewer) is None:
            return None
        if clip.episode_id not in self._scenes:
            self._scenes[clip.episode_id] = self._scene(clip.episode_id)
        scene = self._scenes[clip.episode_id]
        return single_page(viewer, scene, clip.start, clip.slot) if scene else None

    def _scene(self, episode_id: str) -> Scene | None:
        try:
            return scene_of(self.warehouse, episode_id, self.models)
        except FilmroomError as error:  # the rest of the report needs no map's files
            self.problems.add(str(error))
            return None
