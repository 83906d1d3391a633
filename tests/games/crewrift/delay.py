"""Measuring how built-in policies bear delay."""

from collections import Counter

from filmroom.games.crewrift.engines import engine_of
from filmroom.games.crewrift.kernel.state import VOTE_RESULT
from filmroom.games.crewrift.play.policy_seat import PolicySeat
from filmroom.games.crewrift.play.seats import play_out
from filmroom.games.crewrift.simulation import Simulation
from filmroom.wire.jobs import SeatJob
from tests.support import PlainCaller


class Voter(PolicySeat):
    """Remembers whom its policy chose in each meeting."""

    chosen = "nobody yet"

    def _vote(self, slot, meeting):
        super()._vote(slot, meeting)
        self.chosen = slot if self.chosen == "nobody yet" else self.chosen


def counts(builds, config, version, seeds):
    """Totals over the games: votes, those astray or not cast, tasks, kills and ticks of play."""
    total = Counter()
    for seed in seeds:
        game = Simulation.start(config, seed, engine_of(version))
        jobs = (SeatJob(policy="policy:v1", build=build) for build in builds)
        seats = [Voter(slot, job, PlainCaller()) for slot, job in enumerate(jobs)]

        def count_votes(game=game, seats=seats):
            for seat in seats if game.phase == VOTE_RESULT else ():
                if seat.chosen != "nobody yet":
                    cast = game.view(seat.slot).votes.get(seat.slot, "not cast")
                    total.update(votes=1, astray=cast != seat.chosen)
                seat.chosen = "nobody yet"

        play_out(game, seats, count_votes)
        results = game.results()
        total.update(tasks=sum(results["tasks"]), kills=sum(results["kills"]))
        total.update(ticks=int(game.game["play_ticks"]), crew_wins=game.winner == "crew")
    return total
