"""Where the report's figures lead when it is served. The static file has no such addresses."""

from dataclasses import dataclass
from typing import Literal, Protocol, TypedDict, Unpack


class GameFilter(TypedDict, total=False):
    """Which games a list shows. A game must pass all that are given, and None passes any.

    Attributes:
        policy: A label. `role`, `outcome` and `failed` are then about one of its seats.
        outcome: `won`, `lost`, or `drawn` for a valid game that nobody won.
        validity: `valid`, `invalid`, or one `invalid_reason`.
        failed: Only games in which the seat has a `failure`.
        replay: A `replay_status`, or `absent`.
        group: The name of a group of episodes, as `select` gives it.
    """

    policy: str | None
    role: str | None
    outcome: Literal["won", "lost", "drawn"] | None
    validity: str | None
    failed: bool | None
    replay: str | None
    group: str | None


@dataclass(frozen=True)
class Figure:
    """A number in the report. `Report.moments` gives the cases that make it up.

    Every field is text or None, so that it can go into a query string and come back.

    Attributes:
        name: Of the metric, the audit's finding, the heat map's cell or the habit.
        policy: A label. For a metric, None is every policy.
        group: For a metric, a group of episodes. None is all of them.
        against: For a pattern, its `contrast`. For a habit, `wins` if it is one that marks losses.
        side: For a pattern, whose cases to give.
    """

    kind: Literal["metric", "pattern", "finding", "cell", "habit"]
    name: str
    policy: str | None = None
    role: str | None = None
    group: str | None = None
    against: str | None = None
    side: Literal["ours", "theirs"] | None = None


class Links(Protocol):
    """The addresses of a served lab. Where a method gives None, the report shows plain text."""

    def game(self, episode_id: str, tick: int | None = None, slot: int | None = None) -> str | None:
        """The viewer, at a tick and from a seat's view."""

    def games(self, **only: Unpack[GameFilter]) -> str | None:
        """A list of games."""

    def moments(self, figure: Figure) -> str | None:
        """The moments behind a metric, a pattern, an audit's finding, a cell or a habit."""

    def test(self, number: int) -> str | None:
        """A registered test of the lab's own record."""


class NoLinks:
    """The `Links` of the static file."""

    def game(self, episode_id: str, tick: int | None = None, slot: int | None = None) -> None:
        return None

    def games(self, **only: Unpack[GameFilter]) -> None:
        return None

    def moments(self, figure: Figure) -> None:
        return None

    def test(self, number: int) -> None:
        return None
