"""Ratings for a game of two teams, which credit a policy apart from its teammates and rivals."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from filmroom.errors import FilmroomError, InputError
from filmroom.stats._inputs import (
    Floats,
    Ints,
    encode,
    flags,
    require_count,
    require_level,
    require_positive,
)

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Too small to move a rating, but it keeps the fit finite when one team wins every episode.
_INTERCEPT_PENALTY = 1e-6
_TOLERANCE = 1e-8
_MAX_STEPS = 200
_MOST_BOOTSTRAP_WORK = 5_000_000  # different lineups, times the square of the number of ratings
_MOST_DENSE_CELLS = 5_000_000


@dataclass(frozen=True)
class Rating:
    """One policy's skill in one role.

    Attributes:
        policy: Its name.
        role: The team that it played on.
        seats: How many seats the rating stands on.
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

    The model knows no synergy between policies. Intervals come from resampling whole episodes.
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
    from scipy.sparse import csr_array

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
            "Leave draws and dead games out of the ratings."
        )
    entrants, entrant, seats = np.unique(
        role * len(policy_names) + policy, return_inverse=True, return_counts=True
    )
    entrant_role, entrant_policy = np.divmod(entrants, len(policy_names))
    lineups = csr_array((np.where(role == 0, 1.0, -1.0), (episode, entrant)))
    fits = _fits(lineups, team_won[:, 0], penalty, resamples, seed)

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


def _fits(lineups: "csr_array", won: Floats, penalty: float, resamples: int, seed: int) -> Floats:
    """Skills fitted to the episodes in row 0, and to a resample of them in each further row."""
    episodes, size = lineups.shape
    penalties = np.append(_INTERCEPT_PENALTY, np.full(size, penalty))
    rng = np.random.default_rng(seed)
    if episodes * size <= _MOST_DENSE_CELLS:
        # Rosters repeat, so equal episodes are fitted once, with a count.
        table = np.column_stack([lineups.toarray(), won])
        rows, counts = np.unique(table, axis=0, return_counts=True)
        if len(rows) * size**2 <= _MOST_BOOTSTRAP_WORK:
            design = np.column_stack([np.ones(len(rows)), rows[:, :-1]])
            draws = [counts, *rng.multinomial(len(won), counts / len(won), size=resamples)]
            return np.array([_fit(design, rows[:, -1], draw, penalties)[0][1:] for draw in draws])
    from scipy.linalg import solve_triangular
    from scipy.sparse import csr_array, hstack

    sparse = hstack([csr_array(np.ones((episodes, 1))), lineups], format="csr")
    weights, hessian = _fit(sparse, won, np.ones(episodes, np.intp), penalties)
    noise = rng.standard_normal((size + 1, resamples))
    errors = solve_triangular(np.linalg.cholesky(hessian).T, noise).T
    return np.vstack([weights, weights + errors])[:, 1:]


def _fit(
    design: "Floats | csr_array", won: Floats, counts: Ints, penalties: Floats
) -> tuple[Floats, Floats]:
    """The weights and the Hessian, by Newton's method on the penalised log-likelihood."""

    def loss(weights: Floats) -> float:
        logits = design @ weights
        return float(counts @ (np.logaddexp(0, logits) - won * logits) + penalties @ weights**2 / 2)

    weights = np.zeros(design.shape[1])
    for _ in range(_MAX_STEPS):
        chance = (1 + np.tanh(design @ weights / 2)) / 2
        gradient = design.T @ (counts * (chance - won)) + penalties * weights
        hessian = (design.T * (counts * chance * (1 - chance))) @ design + np.diag(penalties)
        step = np.linalg.solve(hessian, gradient)
        if gradient @ step < _TOLERANCE:
            return weights - step, hessian
        # A full step can overshoot when the outcomes are nearly separable.
        current = loss(weights)
        while loss(weights - step) > current + _TOLERANCE:
            step /= 2
        weights = weights - step
    raise FilmroomError("The ratings did not converge. Raise the penalty.")


def _ranks(skills: Floats) -> Ints:
    """Places within each row, from 1. Skills that differ only by rounding share a place."""
    not_ahead = [np.searchsorted(np.sort(row), row + _TOLERANCE, side="right") for row in skills]
    places: Ints = 1 + skills.shape[1] - np.array(not_ahead)
    return places
