"""Pictures as PNG bytes, their shared style, and the protocols by which a game draws them."""

import io
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from typing import Protocol, runtime_checkable

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from filmroom.analysis.metrics import Metric
from filmroom.analysis.readings import Example
from filmroom.errors import InputError, did_you_mean
from filmroom.plugin.protocol import missing_part
from filmroom.warehouse.store import Warehouse

INK, MUTED, GOOD, BAD, ACCENT = "#1c2330", "#6b7484", "#1a7f4b", "#c23b32", "#2b62c4"
_STYLE = {
    "font.size": 11,
    "text.parse_math": False,  # a policy's name stays text, dollar signs and all
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": MUTED,
    "axes.titlelocation": "left",
    "axes.titlesize": 12,
    "text.color": INK,
    "xtick.color": INK,
    "ytick.color": INK,
    "legend.frameon": False,
}


@dataclass(frozen=True)
class Cell:
    """A square of a heat map.

    Attributes:
        name: What the game's `cell_visits` knows it by.
        about: Where it is and what it shows, in a few words.
        box: Its left, top, width and height, as shares of the picture.
    """

    name: str
    role: str | None
    about: str
    box: tuple[float, float, float, float]


@dataclass(frozen=True)
class Picture:
    """A PNG, and a caption that says how to read it. A heat map has `cells`, the busiest first."""

    name: str
    caption: str
    png: bytes = field(repr=False)
    cells: tuple[Cell, ...] = field(default=(), repr=False)

    def _repr_png_(self) -> bytes:
        return self.png


@dataclass(frozen=True)
class Subject:
    """What a picture should show. The picture chooses whatever is None, or does not filter by it.

    Attributes:
        policy: An exact label, such as `starter:v1`.
        episode_id: A whole id. A picture of one game otherwise takes one that the policy lost.
        tick: A server tick in that episode.
        slot: A seat in that episode. By default the policy's.
        role: Only seats in this role.
        map: Only episodes on this map. By default the one most played on.
        event: The kind of event that windows are aligned on.
    """

    policy: str | None = None
    episode_id: str | None = None
    tick: int | None = None
    slot: int | None = None
    role: str | None = None
    map: str | None = None
    event: str | None = None


@dataclass(frozen=True)
class Plot:
    """One kind of picture. Besides the policy and the episode, it reads the fields in `takes`."""

    draw: Callable[[Warehouse, Subject], Picture]
    about: str
    takes: tuple[str, ...]

    def ignored(self, subject: Subject) -> list[str]:
        """Returns the fields that are set in a subject, but that this picture does not use."""
        read = ("policy", "episode_id", *self.takes)
        unread = (field.name for field in fields(subject) if field.name not in read)
        return [name for name in unread if getattr(subject, name) is not None]


@runtime_checkable
class Plotter(Protocol):
    """An optional part of a game's analysis: the pictures of `filmroom plot`."""

    def plots(self) -> Mapping[str, Plot]:
        """The kinds of picture, by name."""
        ...


@runtime_checkable
class ReportPictures(Protocol):
    """An optional part of a game's analysis: the pictures in the HTML report."""

    def map_pictures(self, warehouse: Warehouse, policy: str | None) -> list[Picture]:
        """Pictures of where a policy, or everyone, plays. `FilmroomError` says what is missing."""
        ...

    def example_picture(self, warehouse: Warehouse, metric: Metric, example: Example) -> Picture:
        """A picture of one example of a pattern. It raises `FilmroomError` if there is none."""
        ...


@runtime_checkable
class HeatMaps(Protocol):
    """An optional part of a game's analysis, for one whose `map_pictures` have cells."""

    def cell_visits(
        self, warehouse: Warehouse, policy: str | None, role: str | None, name: str
    ) -> list[tuple[str, int, int, int]]:
        """The episode, slot, first tick and length of each stay in a cell, the longest first."""
        ...


@contextmanager
def drawing(width: float, height: float) -> Iterator[Figure]:
    """Opens a figure of that size in inches, without a window or lasting global state."""
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        yield Figure(figsize=(width, height), dpi=120, layout="constrained")


def png_of(figure: Figure) -> bytes:
    """Returns the figure as a PNG. Equal figures give equal bytes."""
    buffer = io.BytesIO()
    # `savefig` would draw the figure twice, the first time only to lay it out.
    FigureCanvasAgg(figure).print_png(buffer, metadata={"Software": None})  # type: ignore[no-untyped-call]
    return buffer.getvalue()


def plots_of(warehouse: Warehouse) -> dict[str, Plot]:
    """Returns the kinds of picture that the warehouse's game has, by name."""
    if not isinstance(plotter := warehouse.game.analysis, Plotter):
        raise missing_part(warehouse.game, "plots")
    return dict(plotter.plots())


def named_picture(warehouse: Warehouse, name: str, subject: Subject) -> Picture:
    """Draws one of `plots_of`, such as `paths` of `Subject(policy, episode_id, tick)`.

    Fields of the subject that this kind of picture does not take are ignored.

    Raises:
        InputError: There is no such picture, or the episodes hold nothing for it to show.
        FilmroomError: The map's files are not available.
    """
    if name not in (plots := plots_of(warehouse)):
        raise InputError(f"There is no picture {name!r}. {did_you_mean(name, plots)}")
    subject = replace(subject, **dict.fromkeys(plots[name].ignored(subject)))
    if subject.episode_id is None and (subject.tick, subject.slot) != (None, None):
        raise InputError("A tick or a slot belongs to one episode. Name it with --episode.")
    return plots[name].draw(warehouse, subject)


def map_pictures(warehouse: Warehouse, policy: str | None) -> list[Picture]:
    """Returns maps of where a policy, or everyone, plays. Empty if the game draws none."""
    part = warehouse.game.analysis
    return part.map_pictures(warehouse, policy) if isinstance(part, ReportPictures) else []
