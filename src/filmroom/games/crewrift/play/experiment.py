"""Playing an `ExperimentJob`: with faculties taken over, from a fork, or along a recording."""

import random
import sys
from collections.abc import Mapping
from functools import lru_cache

from filmroom._util.files import digest_of
from filmroom.games.crewrift.engines import EngineVersion
from filmroom.games.crewrift.kernel import live
from filmroom.games.crewrift.play.action_log import ActionLog
from filmroom.games.crewrift.play.actions import action_of
from filmroom.games.crewrift.play.match import seat_for
from filmroom.games.crewrift.play.policy_seat import PolicySeat
from filmroom.games.crewrift.play.seats import Seat, play_on
from filmroom.games.crewrift.play.second_players import ForcedAction, TruthfulVoter
from filmroom.games.crewrift.play.watching import after_joining
from filmroom.games.crewrift.replays.format import MAX_TICKS, decode
from filmroom.games.crewrift.replays.verification import Verification, verify
from filmroom.games.crewrift.simulation import Simulation
from filmroom.plugin.engine import PlayedEpisode, PlayerConnection, PolicyCaller
from filmroom.wire.experiments import TRUTH, ExperimentJob, Fork

FACULTIES = {"play": live.PLAY, "talk": live.TALK, "vote": live.VOTE}
# Without any delay, players that draw no random numbers would play every continuation alike.
_LEAST_DELAY_TICKS = (0, 1)


@lru_cache(maxsize=4)
def verified_replay(replay: bytes) -> Verification:
    return verify(decode(replay))


def play_experiment(
    job: ExperimentJob,
    engine: EngineVersion,
    caller: PolicyCaller,
    connections: Mapping[int, PlayerConnection],
) -> PlayedEpisode:
    game, slots, end = _set_up(job, engine)
    seats = [seat_for(job, slot, slot, caller, connections) for slot in slots]
    for place, (slot, faculty) in enumerate(job.takeovers, len(job.seats) - len(job.takeovers)):
        number, is_truth = game.add_second(slot), job.seats[place].policy == TRUTH
        seats.append(
            TruthfulVoter(slot) if is_truth else seat_for(job, place, number, caller, connections)
        )
        game.hand_over(slot, FACULTIES[faculty])
    logs = [ActionLog(seat) for seat in seats if seat.number in job.watched]
    delay_ticks, forced = max(engine.delay_ticks, _LEAST_DELAY_TICKS, key=max), None
    if job.fork and job.fork.action:
        game.add_second(job.fork.slot)
        forced = ForcedAction(job.fork.slot, action_of(job.fork.action, game), delay_ticks[1])
    seats += [*logs, forced] if forced else logs
    for seat in seats:
        seat.sit_down(game)
    if job.fork:
        play_on(game, seats, job.fork.tick)
        _fork(game, seats, job.fork, delay_ticks, was_watching=job.recording is not None)
    if forced:
        forced.begin()
    play_on(game, seats, end)
    if job.stop and not game.is_over:
        _show(game, seats, job.stop[1], caller)
    results = game.results()
    findings = {
        "wins": results["win"],
        "was_done": forced and forced.was_done,
        "actions": {log.number: log.entries for log in logs},
    }
    return PlayedEpisode(results, game.replay(), "", {}, {}, findings)


def _set_up(job: ExperimentJob, engine: EngineVersion) -> tuple[Simulation, list[int], int]:
    """Returns the game, the slots to fill, and the tick at which to stop."""
    end = job.stop[0] if job.stop else MAX_TICKS + 1
    if job.recording is None:
        game = Simulation.start(job.config, job.seed, engine)
        return game, sorted(game.indices), end
    verified = verified_replay(job.recording)
    until = job.fork.tick if job.fork else verified.last_tick
    game = after_joining(verified, until)
    has_leaves = any(leave.tick < until for leave in verified.replay.leaves)
    staying = (game.copy().run_to(until) if has_leaves else game).indices
    if job.fork:
        return game, sorted(staying), end
    return game, [slot for slot in job.watched if slot in staying], until


def _fork(
    game: Simulation,
    seats: list[Seat],
    fork: Fork,
    delay_ticks: tuple[int, int],
    was_watching: bool,
) -> None:
    game.draw_chances(fork.seed, delay_ticks)
    for seat in seats:
        if isinstance(seat, PolicySeat) and hasattr(seat, "policy"):
            # In place, as the policy may have passed its generator on.
            generator = getattr(seat.policy, "rng", None)
            if isinstance(generator, random.Random):
                generator.seed(digest_of([fork.seed, seat.slot]))
            if was_watching:
                seat.go_live()


def _show(game: Simulation, seats: list[Seat], slot: int | None, caller: PolicyCaller) -> None:
    seat = next((each for each in seats if each.number == slot), None)
    if isinstance(seat, PolicySeat):
        caller.call(seat.slot, _inspect, game, seat.policy, game.view(seat.slot), seat.intent)


def _inspect(game: Simulation, policy: object, view: object, intent: object) -> None:
    print(f"At tick {game.tick}, the seat sees {view or 'no play'}, and its intent is {intent}.")
    if sys.stdin and sys.stdin.isatty():
        print("Look at `policy`, `view`, `intent` or `game`, and then enter `c`.")
        breakpoint()
