"""The part of a replay that a `Simulation` has yet to follow."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from filmroom.games.crewrift.kernel.actions import ACTION, INPUT
from filmroom.games.crewrift.kernel.state import Array
from filmroom.games.crewrift.replays.format import Chat, Drawing
from filmroom.games.crewrift.replays.verification import Verification

NO_ACTIONS = np.zeros(0, ACTION)


@dataclass
class Recording:
    """A replay's records up to a tick. A shallow copy is independent.

    Attributes:
        inputs: The button presses, which the kernel applies by itself.
        others: The joins, leaves, changes of connection and lines that are yet to come.
    """

    until: int
    inputs: Array
    others: Array
    chats: Sequence[Chat]
    drawings: Sequence[Drawing]
    _inputs_taken: int = 0
    _drawings_taken: int = 0

    @classmethod
    def of(cls, verified: Verification, until: int) -> Self:
        actions, replay = verified.actions[verified.actions["tick"] < until], verified.replay
        is_input = actions["kind"] == INPUT
        return cls(until, actions[is_input], actions[~is_input], replay.chats, replay.drawings)

    @property
    def next_stop(self) -> int:
        """The tick after which more than buttons is to be applied, or the recording ends."""
        return int(self.others[0]["tick"]) if len(self.others) else self.until

    def take_action(self) -> Array:
        """Removes the next of `others`, and returns it as an array of one."""
        action, self.others = self.others[:1], self.others[1:]
        return action

    def take_inputs(self, applied: int) -> bytes:
        """Returns those of the first `applied` inputs that it has not returned before."""
        start, self._inputs_taken = self._inputs_taken, applied
        return self.inputs[start:applied].tobytes()

    def take_drawings(self, tick: int) -> Sequence[Drawing]:
        """Likewise for what was drawn before that tick."""
        start, end = self._drawings_taken, min(tick, self.until)
        while self._drawings_taken < len(self.drawings):
            if self.drawings[self._drawings_taken].tick >= end:
                break
            self._drawings_taken += 1
        return self.drawings[start : self._drawings_taken]
