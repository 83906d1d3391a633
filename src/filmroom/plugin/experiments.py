"""An optional part of a built-in engine: what `diagnose`, `what-if` and `rehearse` need."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable


class Decision(NamedTuple):
    """Something that a seat did, a tick from which it could still do otherwise, and how."""

    tick: int
    action: str
    alternatives: tuple[str, ...]


class RecordedGame(Protocol):
    """A verified replay, as experiments read it.

    Attributes:
        config: One that prepares the engine for this replay's map.
        seats: How many slots it has.
    """

    config: Mapping[str, Any]
    seats: int

    def checked_actions(self, tick: int, slot: int, actions: Sequence[str]) -> list[str]:
        """Returns these actions in their standard words.

        Raises:
            InputError: The game cannot be forked there, or the seat cannot do one of them.
        """
        ...

    def action_played(self, tick: int, slot: int, instead_of: Sequence[str]) -> str | None:
        """What the seat did there in place of those actions, if it was anything of the kind."""
        ...

    def decisions(self, slot: int, delay_ticks: int) -> list[Decision]:
        """The seat's decisions in order. Its inputs were at most that late."""
        ...

    def agrees_with(self, replay: bytes, tick: int) -> bool:
        """Whether another replay is of the same game up to that tick."""
        ...


@runtime_checkable
class ExperimentEngine(Protocol):
    """An engine that plays an `ExperimentJob`.

    Attributes:
        faculties: The parts of a policy that another can take over.
        ceiling: The role and the faculty that `TRUTH` can take over.
        scores_of_a_win: By role.
        fork_accuracy: What has been measured of the chances that forks give, in a sentence or two.
    """

    faculties: tuple[str, ...]
    ceiling: tuple[str, str]
    scores_of_a_win: Mapping[str, float]
    fork_accuracy: str

    def recorded_game(self, replay: bytes) -> RecordedGame:
        """Raises `InputError` for a replay that is not verified."""
        ...

    def longest_delay(self, version: str | None) -> int:
        """By how many ticks an input can be late on that version."""
        ...
