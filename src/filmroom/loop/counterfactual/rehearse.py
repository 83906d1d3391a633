"""`rehearse`: where a changed policy would first have acted otherwise in recorded games."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, NamedTuple

from filmroom._util.display import Displayed, Summary
from filmroom._util.units import counted
from filmroom.errors import InputError
from filmroom.loop.counterfactual.playing import Experiments
from filmroom.wire.experiments import ExperimentJob
from filmroom.wire.jobs import SeatJob

_Entries = Sequence[Sequence[Any]]  # each has a tick, an action or None, and words
_NEVER = 2**62
_GAMES_AT_ONCE = 100


class RecordedSeats(NamedTuple):
    """A game's replay, and the role of each slot in which to rehearse."""

    episode_id: str
    replay: bytes
    roles: dict[int, str]


@dataclass(frozen=True)
class Departure:
    """The first tick of a game on which the two policies act differently, and what each does."""

    episode_id: str
    slot: int
    role: str
    tick: int
    was: str
    now: str


@dataclass(frozen=True, repr=False)
class Rehearsal(Displayed):
    """The result of `rehearse`. `touched` is the share of the games that have a departure."""

    policy: str
    against: str
    episodes: int
    touched: float
    moments: list[Departure]
    warnings: list[str]

    def summary(self) -> Summary:
        games = counted(self.episodes, "recorded game")
        title = f"{self.policy} acts exactly as {self.against} does, in {games}."
        if self.moments:
            title = (
                f"{self.policy} would have acted otherwise than {self.against} in "
                f"{len(self.moments):,} of {games} ({self.touched:.0%})."
            )
        header = ("Episode", "Seat", "Role", "Tick", self.against, self.policy)
        rows = [(m.episode_id, m.slot, m.role, m.tick, m.was, m.now) for m in self.moments]
        notes = [
            f"To watch one: filmroom replay-open {m.episode_id} --tick {m.tick} --seat {m.slot}"
            for m in self.moments[:1]
        ]
        return Summary(title, header, rows, notes + [f"Warning: {text}" for text in self.warnings])


def rehearse(
    experiments: Experiments, policy: SeatJob, baseline: SeatJob, games: Sequence[RecordedSeats]
) -> Rehearsal:
    """Shows both policies each seat's view of each game, and compares what they try to do."""
    if bool(policy.build.program) != bool(baseline.build.program):
        raise InputError(
            f"Of {policy.policy} and {baseline.policy}, only one runs as a process, so they "
            "cannot be compared action by action. Export the other, and add that."
        )
    # A process may not repeat itself, so it is also compared with a second run of itself.
    arms = [baseline, policy, baseline] if baseline.build.program else [baseline, policy]
    moments, unsteady = [], 0
    for start in range(0, len(games), _GAMES_AT_ONCE):
        some = games[start : start + _GAMES_AT_ONCE]
        jobs = [job for game in some for job in _jobs(experiments, game, arms)]
        played = iter(experiments.play(jobs, "Rehearsal", len(games) * len(arms)))
        for game in some:
            was, now, *again = (next(played).actions for _ in arms)
            found, is_unsteady = [], False
            for slot in was:
                tick = _first_difference(was[slot], now[slot])
                noise = min(
                    (_first_difference(was[slot], run[slot]) for run in again), default=_NEVER
                )
                is_unsteady |= noise < _NEVER and noise <= tick
                if tick < noise:
                    seat = game.episode_id, int(slot), game.roles[int(slot)]
                    words = _doing(was[slot], tick), _doing(now[slot], tick)
                    found.append(Departure(*seat, tick, *words))
            moments += sorted(found, key=lambda each: each.tick)[:1]
            unsteady += is_unsteady
    warnings = experiments.warnings
    if unsteady:
        warnings.append(
            f"{baseline.policy} did not repeat itself in {counted(unsteady, 'game')}, so the rest "
            "of those could not be compared."
        )
    touched = len(moments) / len(games)
    return Rehearsal(policy.policy, baseline.policy, len(games), touched, moments, warnings)


def _jobs(
    experiments: Experiments, game: RecordedSeats, arms: Iterable[SeatJob]
) -> list[ExperimentJob]:
    recorded = experiments.engine.recorded_game(game.replay)
    name, build = next(iter(experiments.game.setup.house_policies().items()))
    unused = SeatJob(policy=name, build=build)
    return [
        ExperimentJob(
            game=experiments.game.name,
            config=dict(recorded.config),
            seed=0,
            seats=[arm if slot in game.roles else unused for slot in range(recorded.seats)],
            recording=game.replay,
            watched=list(game.roles),
        )
        for arm in arms
    ]


def _first_difference(one: _Entries, other: _Entries) -> int:
    actions = (
        sorted((tick, action) for tick, action, _ in entries if action) for entries in (one, other)
    )
    pairs = zip_longest(*actions, fillvalue=(_NEVER, ""))
    return next((min(ours[0], theirs[0]) for ours, theirs in pairs if ours != theirs), _NEVER)


def _doing(entries: _Entries, tick: int) -> str:
    """A line or a vote is over at once, while a walk goes on."""
    at, action, words = next((e for e in reversed(entries) if e[0] <= tick), (0, None, "waits"))
    is_over = at < tick and action is not None and not action.startswith("keys")
    return "waits" if is_over else str(words)
