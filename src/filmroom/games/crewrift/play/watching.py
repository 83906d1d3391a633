"""Having a policy watch a game that it does not steer."""

import random
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, TypeVar

from filmroom.errors import InputError
from filmroom.games.crewrift.play.policy_driver import PolicyDriver
from filmroom.games.crewrift.play.seats import play_on
from filmroom.games.crewrift.policy.base import Policy
from filmroom.games.crewrift.policy.tracer import Journal
from filmroom.games.crewrift.replays.format import decode
from filmroom.games.crewrift.replays.verification import Verification, verify
from filmroom.games.crewrift.simulation import Simulation

_T = TypeVar("_T")
_Policy = TypeVar("_Policy", bound=Policy)


class PlainCaller:
    """A `PolicyCaller` that lets a policy's exception through."""

    faults: Mapping[int, str] = MappingProxyType({})

    def call(self, slot: int, action: Callable[..., _T], *arguments: Any) -> _T:
        return action(*arguments)


def after_joining(verified: Verification, until: int) -> Simulation:
    """A game that follows a replay up to `until`, at the first tick with everyone in it."""
    joined = max((join.tick for join in verified.replay.joins if join.tick < until), default=0)
    return Simulation.following(verified, until).run_to(joined + 1)


def brief(policy: _Policy, game: Simulation, slot: int) -> _Policy:
    """Starts a new policy in a seat, and shows it all that the seat saw before the latest tick.

    What it answers meanwhile changes nothing. Returns the policy, for you to ask about
    `game.view(slot)`. To try another value of a knob, set that attribute first.

    Raises:
        InputError: Nobody is in that slot, or play has not begun.
    """
    game.player(slot)
    if game.briefing(slot) is None:
        raise InputError(f"Play has not begun at tick {game.tick}, so the seat has no role yet.")
    again = after_joining(verify(decode(game.replay())), game.tick)
    policy.rng = random.Random(slot)
    driver = PolicyDriver(slot, Journal(traced=False), PlainCaller(), lambda: policy)
    driver.sit_down(again)
    play_on(again, [driver], game.tick - 1)
    if again.tick < game.tick:
        again.step()
        if again.phase_changed:
            driver.see()
    return policy
