"""Ratings for a game of two teams, which credit a policy apart from its teammates and rivals."""

from dataclasses import dataclass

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

# Too small to move a rating, but it keeps the fit finite when one team wins every episode.
_INTERCEPT_PENALTY = 1e-6
_TOLERANCE = 1e-8
_MAX_STEPS = 200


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
    evenly, and the intervals do not show that doubt.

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
            "Leave draws and dead games out of the ratings."
        )
    entrants, entrant, seats = np.unique(
        role * len(policy_names) + policy, return_inverse=True, return_counts=True
    )
    entrant_role, entrant_policy = np.divmod(entrants, len(policy_names))
    lineups = np.zeros((len(episode_names), len(entrants)))
    np.add.at(lineups, (episode, entrant), np.where(role == 0, 1.0, -1.0))
    fits = _bootstrap(lineups, team_won[:, 0], penalty, resamples, seed)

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


def _bootstrap(lineups: Floats, won: Floats, penalty: float, resamples: int, seed: int) -> Floats:
    """Skills fitted to the episodes in row 0, and to a resample of them in each further row."""
    # Rosters repeat, so equal episodes are fitted once, with a count.
    rows, counts = np.unique(np.column_stack([lineups, won]), axis=0, return_counts=True)
    design = np.column_stack([np.ones(len(rows)), rows[:, :-1]])
    penalties = np.append(_INTERCEPT_PENALTY, np.full(lineups.shape[1], penalty))
    rng = np.random.default_rng(seed)
    draws = [counts, *rng.multinomial(len(won), counts / len(won), size=resamples)]
    return np.array([_fit(design, rows[:, -1], draw, penalties)[1:] for draw in draws])


def _fit(design: Floats, won: Floats, counts: Ints, penalties: Floats) -> Floats:
    """Newton's method on the penalised log-likelihood, which is strictly concave."""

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
            return weights - step
        # A full step can overshoot when the outcomes are nearly separable.
        current = loss(weights)
        while loss(weights - step) > current + _TOLERANCE:
            step /= 2
        weights = weights - step
    raise FilmroomError("The ratings did not converge. Raise the penalty.")


def _ranks(skills: Floats) -> Ints:
    """Places within each row, from 1. Skills that differ only by rounding share a place."""
    ahead = skills[:, np.newaxis, :] > skills[:, :, np.newaxis] + _TOLERANCE
    places: Ints = 1 + ahead.sum(axis=2)
    return places
