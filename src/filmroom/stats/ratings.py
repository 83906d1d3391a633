"""Ratings for a game of two teams, which separate a policy's skill from its teammates'."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from filmroom.errors import InputError
from filmroom.stats._inputs import (
    Floats,
    Ints,
    encode,
    flags,
    require_count,
    require_level,
    require_positive,
)
from filmroom.stats.logistic import fit_logistic

# Too small to move a rating, but it keeps the fit finite when one team wins every episode.
_INTERCEPT_PENALTY = 1e-6
_TOLERANCE = 1e-8
_MOST_BOOTSTRAP_WORK = 5_000_000  # different lineups, times the square of the number of ratings
_MOST_DENSE_CELLS = 5_000_000


@dataclass(frozen=True)
class Rating:
    """One policy's skill in one role.

    Attributes:
        policy: Its name.
        role: The team that it played on.
        seats: How many seats the rating is based on.
        skill: What a seat adds to its team's log-odds of winning, against the role's average.
        low: The lower end of the skill's bootstrap interval.
        high: Its upper end.
        rank: Its place within the role, from 1.
        best_rank: The better end of the rank's bootstrap interval.
        worst_rank: The worse end.
    """

    policy: str
    role: str
    seats: int
    skill: float
    low: float
    high: float
    rank: int
    best_rank: int
    worst_rank: int


def team_ratings(
    episodes: ArrayLike,
    policies: ArrayLike,
    roles: ArrayLike,
    wins: ArrayLike,
    *,
    penalty: float = 0.1,
    resamples: int = 500,
    confidence: float = 0.95,
    seed: int = 0,
) -> list[Rating]:
    """Fits a ridge logistic model: log-odds are one team's summed skills minus the other's.

    The model assumes that skills add up. Intervals come from resampling whole episodes.
    Policies that always play together cannot be told apart: the penalty splits their credit
    evenly, and the intervals do not show that doubt. Among very many policies a refit for each
    resample would take minutes, so the draws come from the normal approximation to one fit.

    Args:
        episodes: Each seat's episode. Pass every seat of every decided episode, and no draws.
        policies: Each seat's policy.
        roles: Each seat's team. There must be exactly two.
        wins: Whether each seat won. A team has won if any of its seats has.
        penalty: The log-likelihood loses this times half the squared skills.
        resamples: The size of the bootstrap.
        confidence: The intervals' coverage.
        seed: Fixes the bootstrap. The order of the seats does not matter.

    Returns:
        A rating for each policy in each role that it played, by role and then by rank.
    """
    require_positive(penalty, "The penalty")
    require_count(resamples, "The number of resamples")
    require_level(confidence, "The confidence")
    won = flags(wins, "The wins")
    episode_names, episode = encode(episodes, "The episodes", len(won))
    policy_names, policy = encode(policies, "The policies", len(won))
    role_names, role = encode(roles, "The roles", len(won))
    if not won.size:
        return []
    if len(role_names) != 2:
        raise InputError(f"Team ratings need exactly two roles, not: {', '.join(role_names)}.")

    team_won = np.zeros((len(episode_names), 2))
    team_won[episode[won], role[won]] = 1
    undecided = np.flatnonzero(team_won.sum(axis=1) != 1)
    if undecided.size:
        raise InputError(
            f"Episode {episode_names[undecided[0]]} was not won by exactly one team. "
            "Leave draws and failed games out of the ratings."
        )
    entrants, entrant, seats = np.unique(
        role * len(policy_names) + policy, return_inverse=True, return_counts=True
    )
    entrant_role, entrant_policy = np.divmod(entrants, len(policy_names))
    signs = np.where(role == 0, 1.0, -1.0)
    fits = _fits(episode, entrant, signs, team_won[:, 0], penalty, resamples, seed)

    tails = [(1 - confidence) / 2, (1 + confidence) / 2]
    ratings = []
    for index, role_name in enumerate(role_names):
        members = np.flatnonzero(entrant_role == index)
        skills = fits[:, members] - fits[:, members].mean(axis=1, keepdims=True)
        ranks = _ranks(skills)
        low, high = np.quantile(skills[1:], tails, axis=0)
        best, worst = np.quantile(ranks[1:], tails, axis=0, method="inverted_cdf")
        ratings += [
            Rating(
                policy=policy_names[entrant_policy[member]],
                role=role_name,
                seats=int(seats[member]),
                skill=float(skills[0, column]),
                low=float(low[column]),
                high=float(high[column]),
                rank=int(ranks[0, column]),
                best_rank=int(best[column]),
                worst_rank=int(worst[column]),
            )
            for column, member in enumerate(members)
        ]
    return sorted(ratings, key=lambda rating: (rating.role, rating.rank))


def _fits(
    episode: Ints, entrant: Ints, signs: Floats, won: Floats, penalty: float, draws: int, seed: int
) -> Floats:
    """Skills fitted to the episodes in row 0, and to a resample of them in each further row.

    `episode`, `entrant` and `signs` have an entry per seat, and `won` has one per episode.
    """
    episodes, size = len(won), int(entrant.max()) + 1
    penalties = np.append(_INTERCEPT_PENALTY, np.full(size, penalty))
    rng = np.random.default_rng(seed)
    if episodes * size <= _MOST_DENSE_CELLS:
        lineups = np.bincount(episode * size + entrant, signs, episodes * size).reshape(-1, size)
        # Rosters repeat, so equal episodes are fitted once, with a count.
        rows, counts = np.unique(np.column_stack([lineups, won]), axis=0, return_counts=True)
        if len(rows) * size**2 <= _MOST_BOOTSTRAP_WORK:
            design = np.column_stack([np.ones(len(rows)), rows[:, :-1]])
            fit = partial(fit_logistic, design, rows[:, -1], penalties)
            whole = fit(counts=counts).weights
            resampled = rng.multinomial(episodes, counts / episodes, size=draws)
            refits = [fit(counts=each, start=whole).weights for each in resampled]
            return np.array([whole, *refits])[:, 1:]
    from scipy.linalg import solve_triangular
    from scipy.sparse import csr_array, hstack

    columns = [csr_array(np.ones((episodes, 1))), csr_array((signs, (episode, entrant)))]
    weights, hessian = fit_logistic(hstack(columns, format="csr"), won, penalties)
    noise = rng.standard_normal((size + 1, draws))
    errors = solve_triangular(np.linalg.cholesky(hessian).T, noise).T
    return np.vstack([weights, weights + errors])[:, 1:]


def _ranks(skills: Floats) -> Ints:
    """Places within each row, from 1. Skills that differ only by rounding share a place."""
    not_ahead = [np.searchsorted(np.sort(row), row + _TOLERANCE, side="right") for row in skills]
    places: Ints = 1 + skills.shape[1] - np.array(not_ahead)
    return places
