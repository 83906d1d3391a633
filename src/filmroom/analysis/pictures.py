"""Pictures as PNG bytes, and the look that they share."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec

import matplotlib
from matplotlib.figure import Figure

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
class Picture:
    """A PNG, and a caption that says how to read it."""

    name: str
    caption: str
    png: bytes


@contextmanager
def drawing(width: float, height: float) -> Iterator[Figure]:
    """A figure in inches, with no window and no global state left behind."""
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        yield Figure(figsize=(width, height), dpi=120, layout="constrained")


def png_of(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", metadata={"Software": None})
    return buffer.getvalue()


def map_pictures(warehouse: Warehouse, policy: str | None) -> list[Picture]:
    """Where a policy, or everyone, plays. Empty for a game that has no such picture."""
    package = f"filmroom.analysis.{warehouse.game.name}"
    if not find_spec(package):
        return []
    return list(import_module(f"{package}.maps").map_pictures(warehouse, policy))
