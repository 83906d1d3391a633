import numpy as np
import pytest

from filmroom.errors import InputError
from filmroom.stats.ratings import team_ratings

SKILLS = {"ace": 1.0, "fair": 0.0, "poor": -1.0}


@pytest.fixture(scope="module")
def seats():
    """Two against two, where only the red seats matter and poor is usually carried by ace."""
    rng = np.random.default_rng(0)
    teams = [("ace", "poor"), ("fair", "fair"), ("ace", "fair"), ("fair", "poor")]
    rows = []
    for episode, team in enumerate(rng.choice(4, 3000, p=[0.6, 0.2, 0.1, 0.1])):
        red_won = rng.logistic() < sum(SKILLS[policy] for policy in teams[team])
        rows += [(episode, policy, "red", red_won) for policy in teams[team]]
        rows += [(episode, policy, "blue", not red_won) for policy in rng.choice(list(SKILLS), 2)]
    return rows


def rate(rows, **options):
    return team_ratings(*zip(*rows, strict=True), **{"resamples": 100} | options)


def test_skills_are_recovered_apart_from_teammates(seats):
    ratings = rate(seats, confidence=0.99)
    red = [each for each in ratings if each.role == "red"]
    assert [(each.policy, each.best_rank, each.worst_rank) for each in red] == [
        ("ace", 1, 1),
        ("fair", 2, 2),
        ("poor", 3, 3),
    ]
    for each in ratings:
        assert each.low < (SKILLS[each.policy] if each.role == "red" else 0) < each.high
        assert each.high - each.low < 0.7
    assert all(each.best_rank < each.worst_rank for each in ratings if each.role == "blue")
    assert sum(each.seats for each in ratings) == len(seats)


def test_the_seed_alone_fixes_the_intervals(seats):
    assert rate(seats[::-1]) == rate(seats) != rate(seats, seed=1)


def test_a_team_that_always_wins_leaves_finite_and_equal_ratings(seats):
    ratings = rate([(episode, policy, role, role == "red") for episode, policy, role, _ in seats])
    assert max(abs(each.skill) for each in ratings) < 0.01


def test_inseparable_teammates_share_a_rank():
    rows = [(0, "a", "red", 1), (0, "b", "red", 1), (0, "x", "blue", 0)]
    rows += [(1, "c", "red", 0), (1, "x", "blue", 1)]
    assert [each.rank for each in rate(rows) if each.role == "red"] == [1, 1, 3]


def test_no_seats_give_no_ratings():
    assert team_ratings([], [], [], []) == []


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("e", "a", "red", 0), ("e", "b", "blue", 0)], "Episode e was not won by exactly one"),
        ([("e", "a", "red", 1), ("e", "b", "red", 1)], "exactly two roles"),
        ([("e", "a", "red", 3), ("e", "b", "blue", 0)], "true and false"),
    ],
)
def test_bad_input_is_named(rows, message):
    with pytest.raises(InputError, match=message):
        rate(rows)
