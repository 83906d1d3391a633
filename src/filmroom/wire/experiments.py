"""Episodes that are played to answer a question. They never enter a lab's warehouse."""

from typing import NamedTuple

from filmroom.wire.jobs import EpisodeJob

FINDINGS_FILE = "experiment.json"
TRUTH = "truth"
"""The name of a reference that knows every role. The engine plays it, so it has no code."""


class Takeover(NamedTuple):
    """A faculty of a slot that another policy has for the whole game."""

    slot: int
    faculty: str


class Fork(NamedTuple):
    """From this tick on, chance is drawn from `seed`, and the slot first does `action`, if any."""

    tick: int
    seed: int
    slot: int
    action: str | None = None


class ExperimentJob(EpisodeJob):
    """An `EpisodeJob` for an `ExperimentEngine`, which adds `FINDINGS_FILE` to the evidence.

    That file has `wins`, by slot; `was_done`, for a fork's action; and `actions`, by watched slot.

    Attributes:
        takeovers: What each of the last `seats` takes over. Those before them are the game's.
        recording: A replay that the game follows up to the fork, or to its end, while the seats
            only watch.
        watched: The slots whose actions are listed. With no fork, no other seat is filled.
        stop: A tick at which to stop, and the slot to show there.
    """

    takeovers: list[Takeover] = []  # noqa: RUF012
    recording: bytes | None = None
    fork: Fork | None = None
    watched: list[int] = []  # noqa: RUF012
    stop: tuple[int, int | None] | None = None

    def slot_of(self, seat: int) -> int:
        extra = seat - (len(self.seats) - len(self.takeovers))
        return seat if extra < 0 else self.takeovers[extra].slot
