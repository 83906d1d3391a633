"""How a policy's games were lost: what went wrong in each, and what goes wrong most."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from filmroom.analysis.clusters import clusters_of
from filmroom.analysis.contrasts import FEWEST_CLUSTERS, Seats
from filmroom.stats.clustered import ClusteredEstimate, clustered_difference
from filmroom.warehouse.store import Tables, Warehouse

_ALONE_SEATS = 1.5  # a game, on average


class Setback(NamedTuple):
    """Something that a seat did, or had done to it, that harmed its side.

    Attributes:
        what: This case, in a sentence.
        kind: What follows "it", such as "voted out a crewmate".
        lever: The part of a policy that affects it.
    """

    episode_id: str
    slot: int
    tick: int
    what: str
    kind: str
    lever: str


@runtime_checkable
class LossReader(Protocol):
    """An optional part of a game's analysis: says how games were lost."""

    def setbacks(self, tables: Tables) -> list[Setback]:
        """Those of every seat, the gravest kinds first."""
        ...

    def endings(self, tables: Tables) -> Mapping[str, tuple[int | None, str]]:
        """By episode: its last tick of play if it has a replay, and how it ended in a sentence."""
        ...


@dataclass(frozen=True)
class Played:
    """The policy's seats on one side of one game. Its `setbacks` are the gravest first."""

    episode_id: str
    role: str | None
    won: bool
    slots: list[int]
    cluster: str
    last_tick: int | None = None
    ending: str = ""
    setbacks: list[Setback] = field(default_factory=list)


@dataclass(frozen=True)
class Cause:
    """A kind of setback in one role, and in how many of the games with a replay it happened.

    Attributes:
        cases: Those in lost games.
        gap: Its share of lost games, minus that of won ones. None if there are too few of either.
    """

    role: str | None
    kind: str
    in_lost: int
    lost: int
    in_won: int
    won: int
    cases: list[Setback]
    gap: ClusteredEstimate | None

    @property
    def excess(self) -> float:
        """How many more lost games have it than would, were it as rare as in won ones."""
        return self.in_lost - self.lost * self.in_won / max(self.won, 1)


@dataclass(frozen=True)
class RoleGap:
    """A policy's wins in a role, and other policies' wins in that role.

    Attributes:
        apart: Whether those are from games that it had no part in.
        gap: Its win rate minus theirs. None if there are too few games to compare it with.
    """

    role: str | None
    wins: int
    seats: int
    field_wins: int
    field_seats: int
    apart: bool
    gap: ClusteredEstimate | None


def games_of(warehouse: Warehouse, policy: str) -> list[Played]:
    """Returns a policy's valid games. Where it was ever under test, only those seats count."""
    with warehouse.open() as tables:
        rows = tables.tuples(
            """
            SELECT episode_id, role, win, list(slot ORDER BY slot) FROM (
                FROM seats JOIN episodes USING (episode_id)
                WHERE valid AND win IS NOT NULL AND policy = $1
                QUALIFY (subject IS false) = min(subject IS false) OVER ()
            ) GROUP BY ALL ORDER BY max(created_at) DESC, episode_id, role, win
            """,
            [policy],
        )
        clusters = clusters_of(tables)
        games = [Played(key, role, won, slots, clusters[key]) for key, role, won, slots in rows]
        if not isinstance(reader := warehouse.game.analysis, LossReader):
            return games
        endings, setbacks = reader.endings(tables), defaultdict(list)
        for setback in reader.setbacks(tables):
            setbacks[setback.episode_id].append(setback)
    return [
        replace(
            game,
            last_tick=endings[game.episode_id][0],
            ending=endings[game.episode_id][1],
            setbacks=[each for each in setbacks[game.episode_id] if each.slot in game.slots],
        )
        for game in games
    ]


def causes_of(games: list[Played]) -> list[Cause]:
    """Returns the setbacks that are more common in losses, those that mark most losses first.

    Where there are enough games to tell, one that is not clearly more common is left out.
    """
    found = [cause for cause in _causes(games) if cause.excess > 0]
    clear = (cause for cause in found if cause.gap is None or (cause.gap.low or 0) > 0)
    return sorted(clear, key=lambda cause: -cause.excess)


def _causes(games: list[Played]) -> Iterator[Cause]:
    lost_games = (game for game in games if not game.won)
    for role, kind in {(g.role, each.kind): None for g in lost_games for each in g.setbacks}:
        seen = [game for game in games if game.role == role and game.last_tick is not None]
        cases = [[each for each in game.setbacks if each.kind == kind] for game in seen]
        has, lost = np.array([*map(bool, cases)]), np.array([not game.won for game in seen])
        in_lost, in_won, losses = int(has[lost].sum()), int(has[~lost].sum()), int(lost.sum())
        in_losses = [case for place in np.flatnonzero(lost) for case in cases[place]]
        gap = _gap(has, np.array([game.cluster for game in seen]), lost)
        yield Cause(role, kind, in_lost, losses, in_won, len(seen) - losses, in_losses, gap)


def role_gaps(warehouse: Warehouse, policy: str) -> list[RoleGap]:
    """Returns how a policy with valid games does in each role, where it trails most first.

    Its teammates share its wins and its opponents have the rest, so it is compared with games
    that it had no part in, where there are enough of those. Its own games serve only if it plays
    them alone, since with several seats the others' wins mostly mirror its own losses.
    """
    with warehouse.open() as tables:
        seats = Seats(tables)
    own, name = seats.all_of(policy), policy.rpartition(":")[0] or policy
    versions = [seats.all_of(label) for label in seats.labels if label.startswith(f"{name}:")]
    ours = np.logical_or.reduce([own, seats.tested, *versions])
    elsewhere, found = ~np.isin(seats.episode, seats.episode[ours]), []
    is_alone = ours.sum() < _ALONE_SEATS * len(np.unique(seats.episode[ours]))
    for role in sorted(set(seats.role[own])):
        mine, others = own & (seats.role == role), ~ours & (seats.role == role)
        apart = seats.clusters_in(others & elsewhere) >= 2 * FEWEST_CLUSTERS
        rows = mine | (others := others & elsewhere if apart else others)
        wins, played, field_wins, field_played = (
            int(each.sum()) for each in (mine & seats.win, mine, others & seats.win, others)
        )
        gap = _gap(seats.win[rows], seats.cluster[rows], mine[rows]) if apart or is_alone else None
        found.append(RoleGap(role or None, wins, played, field_wins, field_played, apart, gap))
    return sorted(found, key=lambda each: each.gap.estimate if each.gap else 0)


def _gap(values: np.ndarray, clusters: np.ndarray, first: np.ndarray) -> ClusteredEstimate | None:
    if min(len(np.unique(clusters[side])) for side in (first, ~first)) < FEWEST_CLUSTERS:
        return None
    return clustered_difference(values, clusters, first, span=1)
