import pytest

from filmroom.errors import InputError
from filmroom.stats.estimator import Arm, estimate
from filmroom.stats.launches import (
    Treatment,
    resolved_prefix,
    score_failures,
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


@pytest.mark.parametrize("planned_m", [1, [1], [1, 1, 1]])
def test_a_failure_loses_its_outcome_and_cannot_vanish(planned_m):
    votes = Arm([3, 0, 2], [3, 0, 2])
    scored = score_failures(votes, [True, True, False], worst=-1, planned_m=planned_m)
    assert scored.y.ravel().tolist() == [-3, -1, 2]
    assert scored.m.ravel().tolist() == [3, 1, 2]


def test_a_failure_is_charged_to_the_stratum_it_was_planned_in():
    arm = Arm([[1, 0], [0, 0]], [[1, 0], [0, 0]])
    scored = score_failures(arm, [False, True], worst=0, planned_m=[[1, 0], [0, 1]])
    assert scored.m.tolist() == [[1, 0], [0, 1]]


def test_a_misshapen_plan_is_refused():
    with pytest.raises(InputError, match="planned_m has shape"):
        score_failures(Arm([1, 1, 1]), [0, 0, 1], worst=0, planned_m=[1, 1])


def test_void_rates_count_each_position_once():
    found = estimate(void_rates([0, 9, 1, 0], [0, 0, 0, 0]))
    assert (found.candidate_rate, found.baseline_rate) == (0.5, 0)


def test_a_negative_count_of_voids_is_refused():
    with pytest.raises(InputError, match="negative"):
        void_rates([0], [-1])
