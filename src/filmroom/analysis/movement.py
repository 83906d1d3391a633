"""Analysis of movement: the result types, and the protocol that a game implements."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from filmroom.plugin.protocol import Game, missing_part
from filmroom.warehouse.store import Tables


@dataclass(frozen=True)
class GameEvent:
    """An event, with the slots of the player who acted and of the target."""

    episode_id: str
    tick: int
    slot: int
    target_slot: int | None


@dataclass(frozen=True)
class CurvePoint:
    """One group at one offset. Each event counts once, with the mean of the group's players.

    Attributes:
        offset: Play ticks from the event.
        events: How many events had unbroken play that far, and a living player of the group.
        low: With `high`, a 95% interval for the mean.
    """

    offset: int
    events: int
    mean: float | None
    low: float | None
    high: float | None
    median: float | None


@dataclass(frozen=True)
class Curve:
    """A point per offset for one group of players: `actor`, `target`, or the others in a role."""

    group: str
    points: tuple[CurvePoint, ...]


@dataclass(frozen=True)
class Windows:
    """The curves of one measure around an event. They use `events` of the `total` found."""

    event: str
    policy: str | None
    measure: str
    about: str
    unit: str
    events: int
    total: int
    episodes: int
    curves: tuple[Curve, ...]
    examples: tuple[GameEvent, ...]


@dataclass(frozen=True)
class Passage:
    """The walks from one room to another, with the episode, tick and slot of an example.

    Attributes:
        share: Their share of the walks out of `origin` in the same period.
    """

    origin: str
    destination: str
    walks: int
    share: float
    episodes: int
    episode_id: str
    tick: int
    slot: int


@dataclass(frozen=True)
class Period:
    """The passages that end from `start` up to `end` ticks into a round, the busiest first."""

    start: int
    end: int | None
    walks: int
    passages: tuple[Passage, ...]


@dataclass(frozen=True)
class Flow:
    """The walks between rooms on one map. `map` is None if no episode fits."""

    policy: str | None
    map: str | None
    episodes: int
    seats: int
    periods: tuple[Period, ...]


@dataclass(frozen=True)
class LeadLag:
    """The shift in time that brings two paths closest.

    Attributes:
        lag: How many ticks later the second player is where the first was. Negative if earlier.
        leader: The slot that is ahead, or None if neither is.
        distance: The mean distance between the paths at that lag, over `ticks` ticks.
        curve: Each shift, with the mean distance at it.
    """

    episode_id: str
    tick: int
    slots: tuple[int, int]
    lag: int
    leader: int | None
    distance: float
    unshifted_distance: float
    ticks: int
    curve: tuple[tuple[int, float], ...]


@dataclass(frozen=True)
class Intercept:
    """How the actor came to its target, over the ticks before a moment.

    Attributes:
        approach: `ambush` if the actor stood, else `standing target` if the target did, else by
            `angle`: `from behind` (under 45 degrees), `crossing`, or `head on` (over 135).
        angle: Degrees between the two players' courses. None if either stood.
        lead_angle: Degrees by which the actor's course pointed ahead of where the target began.
            0 is straight at it, and negative is behind it.
        closing_speed: Pixels a tick by which the gap shrank.
        directness: The actor's net movement over the length of its path.
    """

    moment: GameEvent
    approach: str
    start_distance: float
    closing_speed: float
    angle: float | None
    lead_angle: float | None
    directness: float | None


@dataclass(frozen=True)
class Approach:
    """One kind of approach: its share of all approaches, with a 95% interval, and its means."""

    approach: str
    count: int
    share: float
    low: float | None
    high: float | None
    start_distance: float
    closing_speed: float
    example: GameEvent


@dataclass(frozen=True)
class Intercepts:
    """Approaches by kind. `cut_short` events had too little play before them, or no target."""

    policy: str | None
    ticks: int
    cut_short: int
    approaches: tuple[Approach, ...]
    intercepts: tuple[Intercept, ...]


@runtime_checkable
class MovementAnalysis(Protocol):
    """An optional part of a game's analysis. `Lab` has a method of the same name for each."""

    def windows(
        self,
        tables: Tables,
        event: str,
        measure: str,
        *,
        before: int,
        after: int,
        step: int,
        policy: str | None,
        role: str | None,
    ) -> Windows:
        """A measure of the players at each step of the ticks around an event."""
        ...

    def room_flow(
        self,
        tables: Tables,
        *,
        policy: str | None,
        role: str | None,
        edges: Sequence[int] | None,
        map_name: str | None,
    ) -> Flow:
        """The walks between rooms, in periods split at `edges` ticks into a round."""
        ...

    def intercepts(
        self, tables: Tables, event: str, *, ticks: int, policy: str | None
    ) -> Intercepts:
        """How the actor approached its target, in the ticks before each such event."""
        ...

    def lead_and_lag(
        self,
        tables: Tables,
        episode_id: str,
        slots: tuple[int, int],
        *,
        start: int,
        end: int | None,
        most_shift: int,
    ) -> LeadLag:
        """The shift in time that brings two seats' paths closest."""
        ...


def movement_analysis(game: Game) -> MovementAnalysis:
    """Returns the game's analysis of movement, or raises `InputError` if it has none."""
    if not isinstance(part := game.analysis, MovementAnalysis):
        raise missing_part(game, "analysis of movement")
    return part
