"""How a test scores a failed episode."""

import pytest

from filmroom.analysis.appearances import Appearance, SeatRow
from filmroom.analysis.measures import Measure, Stratum


def block(name, failure=None, **columns):
    seat = SeatRow(0, "mine:v1", None, None if failure else True, failure, subject=True)
    return [Appearance("mine:v1", (seat,), (), name, name, **columns)]


@pytest.mark.parametrize(("higher_is_better", "y"), [(True, [-3, -1, 2]), (False, [-3, -1, -2])])
def test_a_failure_scores_the_worst_value_even_with_no_denominator(higher_is_better, y):
    votes = Measure("votes", (Stratum(None, None),), (-1, 1), higher_is_better)
    blocks = [block("a", "crash"), block("b", "crash"), block("c")]
    scored = votes.arm(blocks, {("a", 0): (3, 3), ("c", 0): (2, 2)})
    assert scored.y.ravel().tolist() == y
    assert scored.m.ravel().tolist() == [3, 1, 2]


def test_a_failure_counts_in_its_planned_role_or_else_in_every_role():
    wins = Measure("win_rate", (Stratum(None, "red"), Stratum(None, "blue")), (0, 1))
    scored = wins.arm([block("a", "crash", planned_role="blue"), block("b", "crash")], {})
    assert scored.m.tolist() == [[0, 1], [1, 1]]
