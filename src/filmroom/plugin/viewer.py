"""A game's replay viewer: an optional part that shows one episode in a browser."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol


class EpisodeTables(Protocol):
    """The warehouse's tables, holding one episode."""

    def rows(self, sql: str, parameters: Sequence[Any] | None = None) -> list[dict[str, Any]]:
        """Runs a query, and returns each row as a dictionary."""
        ...


@dataclass(frozen=True)
class Viewer:
    """A web page, and the function that gives it an episode to draw.

    Attributes:
        folder: Holds `index.html`, which links `viewer.css` and loads the module `main.js`. The
            script reads the episode's JSON from the element `#episode-data`, or fetches
            `./episode-data` if there is no such element. It may make no other request.
        scene: Returns that JSON's contents. It must have a list `seats` and a number `lastTick`.
    """

    folder: Path
    scene: Callable[[EpisodeTables], dict[str, Any]]
