"""Playing one episode on the built-in engine, from its job to its evidence."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from filmroom._util.system import tell_once
from filmroom.errors import InputError
from filmroom.games.crewrift.engines import EngineVersion
from filmroom.games.crewrift.kernel import live, routes
from filmroom.games.crewrift.kernel.state import PHASE_NAMES, ROLE_NAMES
from filmroom.games.crewrift.play.policy_seat import PolicySeat
from filmroom.games.crewrift.play.seats import Seat, play_out
from filmroom.games.crewrift.policy.ship import navigation_of
from filmroom.games.crewrift.policy.tracer import summary_line
from filmroom.games.crewrift.simulation import VIEWER, Simulation
from filmroom.plugin.engine import PlayedEpisode, PlayerConnection, PolicyCaller
from filmroom.wire.jobs import EpisodeJob


def warm_up(config: Mapping[str, Any]) -> Simulation:
    """Loads the kernel and prepares the map, so that neither counts toward a time limit."""
    game = Simulation.start(config, 0)
    navigation = navigation_of(game.setup.map)
    routes.route_to(navigation.graphs, navigation.distances, 0)
    game.press(0, 0)
    game.say(0, "")
    game.step()
    game.replay()
    live.shows_floor(navigation.boards, np.zeros(1, VIEWER), 0, 0)
    return game


def seat_for(
    job: EpisodeJob,
    place: int,
    number: int,
    caller: PolicyCaller,
    connections: Mapping[int, PlayerConnection],
) -> Seat:
    """The `Seat` for the policy at that place in the job, as the player with that number."""
    if not job.seats[place].build.program:
        return PolicySeat(number, job.seats[place], caller, place)
    from filmroom.games.crewrift.play.process_seat import ProcessSeat

    return ProcessSeat(number, connections[place])


def play_episode(
    job: EpisodeJob,
    engine: EngineVersion,
    caller: PolicyCaller,
    connections: Mapping[int, PlayerConnection],
) -> PlayedEpisode:
    """Plays a job. `connections` has those of its process policies, by slot."""
    game = Simulation.start(job.config, job.seed, engine)
    if len(job.seats) != len(game.indices):
        raise InputError(
            f"The game has {len(game.indices)} seats, and the roster {len(job.seats)}."
        )
    seats = [seat_for(job, slot, slot, caller, connections) for slot in range(len(job.seats))]
    if not all(seat.build.program for seat in job.seats):
        _warn_of_mistaken_settings(game)
    log = [f"map {game.setup.map.name}, seed {job.seed}"]
    play_out(game, seats, lambda: log.append(f"tick {game.tick}: {PHASE_NAMES[game.phase]}"))
    log += [f"seat {slot} faulted: it {why}" for slot, why in caller.faults.items()]
    log.append(f"winner: {ROLE_NAMES[game.game['winner']]}")
    journals = {seat.slot: seat.journal for seat in seats if isinstance(seat, PolicySeat)}
    return PlayedEpisode(
        results=game.results(),
        replay=game.replay(),
        game_log="\n".join(log) + "\n",
        log_endings={slot: summary_line(journal.summary()) for slot, journal in journals.items()},
        artifacts={
            slot: journal.artifact() for slot, journal in journals.items() if journal.traced
        },
    )


def _warn_of_mistaken_settings(game: Simulation) -> None:
    for name, (taken, true) in game.mistaken_settings.items():
        tell_once(
            f"This config does not show players that {name} is {true}, so built-in policies "
            f"start by taking it to be {taken}, as they would in the league."
        )
