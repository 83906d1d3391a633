"""The game that `policy check` plays, and what it looks for in it."""

from collections.abc import Mapping
from typing import Any

from filmroom._util.units import counted
from filmroom.games.crewrift.kernel.state import PLAYING
from filmroom.games.crewrift.replays.format import decode
from filmroom.games.crewrift.replays.verification import verify
from filmroom.games.crewrift.simulation import Simulation
from filmroom.plugin.setup import GameSetup
from filmroom.wire.jobs import EpisodeJob, PolicyBuild, SeatJob

# It calls a meeting before any kill is possible, so the seat under test is alive to vote.
_CALLER = """
from filmroom.games.crewrift.house.v2.grinder import Grinder
from filmroom.games.crewrift.policy import CallMeeting

class Caller(Grinder):
    def as_crew(self, view):
        return CallMeeting() if view.button_calls else super().as_crew(view)
"""


def check_job(setup: GameSetup, config: Mapping[str, Any], seat: SeatJob) -> EpisodeJob:
    """Returns a game in which the policy plays as crew in seat 0, among the house policies."""
    roles = [role for role, count in setup.role_counts(config).items() for _ in range(count)]
    house = [SeatJob(policy=n, build=b) for n, b in setup.house_policies().items() if b.source]
    seats = [seat, SeatJob(policy="caller", build=PolicyBuild(source=_CALLER)), *house * 4]
    keys = {**config, **setup.pin_roles(config, roles)}
    return EpisodeJob(game="crewrift", config=keys, seed=1, seats=seats[: len(roles)])


def check_play(replay: bytes) -> dict[str, str]:
    """Returns what seat 0 failed to do in that game: by kind, a sentence without its subject."""
    verified, faults = verify(decode(replay)), {}
    players = (each.player(0) for each in Simulation.replaying(verified) if each.phase == PLAYING)
    if not any(player["vel_x"] or player["vel_y"] for player in players):
        faults["never_moves"] = (
            f"never moved, in a whole game as crew on the map {verified.setup.map.name}. "
            "League players know only croatoan."
        )
    results = verified.results() or {}
    cast, missed = results["vote_players"][0] + results["vote_skip"][0], results["vote_timeout"][0]
    if missed and not cast:
        faults["never_votes"] = (
            f"never voted, in {counted(missed, 'meeting')}. Each such meeting runs its "
            "whole timer, and costs the seat 10 points of reward."
        )
    return faults
