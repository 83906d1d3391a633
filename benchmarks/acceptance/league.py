"""Arms resampled from hosted Crewrift episodes, with their real roles and correlations."""

from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from numpy.random import Generator

from benchmarks.acceptance.harness import Figure, Scenario, horizon, mean_episodes, percent, share
from filmroom._util.files import read_text
from filmroom.errors import InputError
from filmroom.stats.decision import decide
from filmroom.stats.estimator import Arm, Comparison
from filmroom.stats.evidence import Evidence, Rule
from filmroom.stats.variants import decide_variants

SEATS = 8
SUBJECT = "crewborg"
ROLE_WEIGHTS = np.array([0.75, 0.25])
BLOCKS = 1000
PEEKING = Rule(0.10, look_every=20, extended_to=BLOCKS)


class League:
    """The valid episodes of a ranking study, read when first needed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @cached_property
    def seats(self) -> np.recarray:
        """A row per episode and a column per seat, with `policy`, `imposter` and `won`."""
        path = self._folder / "episode_players.parquet"
        if not path.is_file():
            raise InputError(f"{path} is missing. Name its folder with --league.")
        valid = read_text(self._folder / "clean_eids.txt").split()
        table = pq.read_table(path, filters=[("episode_id", "in", valid)])
        rows = table.sort_by([("episode_id", "ascending"), ("slot", "ascending")]).to_pydict()
        columns = [rows["policy_name"], np.array(rows["role"]) == "imposter", rows["win"]]
        return np.rec.fromarrays(columns, names="policy,imposter,won").reshape(-1, SEATS)

    def pool(self, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
        """Who was crew and who won, in many copies of each episode with the seats shuffled."""
        seats = rng.permuted(np.tile(np.arange(SEATS), (100, len(self.seats), 1)), axis=-1)
        episodes = np.arange(len(self.seats))[:, np.newaxis]
        crew, won = ~self.seats.imposter[episodes, seats], self.seats.won[episodes, seats]
        return crew.reshape(-1, SEATS), won.reshape(-1, SEATS)


def crew_null(
    league: League, held: int, variants: int, rng: Generator, runs: int
) -> Iterator[Figure]:
    """Equal arms that each hold some seats of their own episodes, judged on crew wins."""
    crew, won = league.pool(rng)
    y, m = (crew & won)[:, :held].sum(axis=1), crew[:, :held].sum(axis=1)
    signals = []
    for _ in range(runs):
        drawn = rng.integers(len(y), size=(variants + 1, BLOCKS))
        baseline, *candidates = map(Arm, y[drawn], m[drawn])
        race = {str(k): Evidence(Comparison(arm, baseline)) for k, arm in enumerate(candidates)}
        signals.append(decide_variants(PEEKING, race).winner is not None)
    yield Figure("signal %", percent(signals), at_most=2.5)


def one_lobby_null(league: League, rng: Generator, runs: int) -> Iterator[Figure]:
    """Equal arms with four seats each in the same episodes, judged on all wins."""
    halves = league.pool(rng)[1].reshape(-1, 2, SEATS // 2).sum(axis=2)
    m = np.full(BLOCKS, SEATS // 2)
    decisions = []
    for _ in range(runs):
        arms = (Arm(y, m) for y in halves[rng.integers(len(halves), size=BLOCKS)].T)
        decisions.append(decide(PEEKING, Evidence(Comparison(*arms))))
    yield Figure("signal %", share(decisions), at_most=2.5)


def gain(
    league: League, points: tuple[int, int], delta: float, most: int, rng: Generator, runs: int
) -> Iterator[Figure]:
    """One policy against itself with enough losses flipped to gain delta, stratified by role.

    A block draws a roster, and each arm draws its own episode of that roster. `points` is what
    a win pays as crew and as imposter.
    """
    lineups = np.sort(league.seats.policy, axis=1)
    _, roster, sizes = np.unique(lineups, axis=0, return_inverse=True, return_counts=True)
    own = league.seats[league.seats.policy == SUBJECT][roster.argsort(kind="stable")]
    roster, starts = np.sort(roster), sizes.cumsum() - sizes
    roles, won = np.column_stack([~own.imposter, own.imposter]), np.array(own.won)
    loss_rates = roles[~won].sum(axis=0) / roles.sum(axis=0)
    flip = delta / (ROLE_WEIGHTS @ (loss_rates * points))

    rule = Rule(delta)
    blocks = horizon(rule, 0.5 * ROLE_WEIGHTS @ np.square(points))
    decisions = []
    for _ in range(runs):
        field = rng.choice(roster, blocks)
        drawn = starts[field] + (rng.random((2, blocks)) * sizes[field]).astype(np.intp)
        m, wins = roles[drawn], won[drawn]
        wins[0] |= rng.random(blocks) < flip
        arms = map(Arm, m * wins[..., np.newaxis] * points, m)
        comparison = Comparison(*arms, limits=(0, max(points)), weights=ROLE_WEIGHTS)
        decisions.append(decide(rule, Evidence(comparison)))
    yield Figure("signal %", share(decisions))
    yield Figure("episodes", mean_episodes(decisions), at_most=most)


def scenarios(folder: Path) -> list[Scenario]:
    """The scenarios over the seat table in `folder`."""
    league = League(folder)
    return [
        Scenario("league-1-seat", partial(crew_null, league, 1, 1)),
        Scenario("league-4-seats", partial(crew_null, league, 4, 1)),
        Scenario("league-best-of-5-1-seat", partial(crew_null, league, 1, 5)),
        Scenario("league-best-of-5-4-seats", partial(crew_null, league, 4, 5)),
        Scenario("league-one-lobby", partial(one_lobby_null, league)),
        Scenario("league-win-rate", partial(gain, league, (1, 1), 0.05, 2150)),
        Scenario("league-score", partial(gain, league, (1, 3), 0.1, 1520)),
    ]
