import pytest

from filmroom.errors import InputError
from filmroom.stats.estimator import estimate
from filmroom.stats.launches import (
    Treatment,
    resolved_prefix,
    treatment,
    void_rates,
)


@pytest.mark.parametrize(
    ("before_play", "own", "result", "expected"),
    [
        (True, True, False, Treatment.VOID),
        (True, False, True, Treatment.VOID),
        (False, True, True, Treatment.WORST),
        (False, False, False, Treatment.WORST),
        (False, False, True, Treatment.KEEP),
    ],
)
def test_the_failure_rules(before_play, own, result, expected):
    assert treatment(failed_before_play=before_play, own_failure=own, has_result=result) is expected


@pytest.mark.parametrize(
    ("arms", "expected"),
    [
        ([[1, 1, 1, 0, 1], [1, 1, 0, 1, 1]], 2),
        ([[1, 1, 1], [1, 1]], 2),
        ([[0, 1, 1]], 0),
        ([[], []], 0),
    ],
)
def test_reading_stops_at_the_first_gap_in_any_arm(arms, expected):
    assert resolved_prefix(*arms) == expected


def test_void_rates_count_each_position_once():
    found = estimate(void_rates([0, 9, 1, 0], [0, 0, 0, 0]))
    assert (found.candidate_rate, found.baseline_rate) == (0.5, 0)


def test_a_negative_count_of_voids_is_refused():
    with pytest.raises(InputError, match="negative"):
        void_rates([0], [-1])
