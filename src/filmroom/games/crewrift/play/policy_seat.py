"""The seat of a built-in policy in the engine."""

import random

from filmroom._util.files import digest_of
from filmroom._util.seeds import seed_from
from filmroom.games.crewrift.play.loading import load_policy
from filmroom.games.crewrift.play.policy_driver import PolicyDriver
from filmroom.games.crewrift.policy.base import Knob, Policy
from filmroom.games.crewrift.policy.tracer import Journal
from filmroom.games.crewrift.simulation import Simulation
from filmroom.plugin.engine import PolicyCaller
from filmroom.wire.jobs import SeatJob


class PolicySeat(PolicyDriver):
    """A `Seat` that plays a stored version."""

    def __init__(
        self, number: int, job: SeatJob, caller: PolicyCaller, caller_key: int | None = None
    ) -> None:
        super().__init__(number, Journal(job.traced), caller, self._new_policy, caller_key)
        self._job = job

    def _new_policy(self) -> Policy:
        """Makes the policy, with this episode's knob values."""
        game = self._game
        assert isinstance(game, Simulation)
        build, salt = self._job.build, self._job.salt
        policy = load_policy(build, f"<{self._job.policy}>")()
        Knob.supply(policy, build.knobs_for(salt), self.journal)
        parts = self._job.seed_parts(game.setup.config.seed, self.slot)
        seed = digest_of(parts) if game.engine.is_privileged else seed_from(*parts)
        policy.rng = random.Random(seed)
        return policy
