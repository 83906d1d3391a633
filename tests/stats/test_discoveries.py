import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from filmroom.errors import InputError
from filmroom.stats.discoveries import benjamini_hochberg


@settings(deadline=None)
@given(st.lists(st.floats(0, 1), min_size=2, max_size=30))
def test_agrees_with_scipy(p_values):
    assert benjamini_hochberg(p_values) == pytest.approx(false_discovery_control(p_values))


def test_an_untestable_pattern_still_counts_as_tried():
    assert benjamini_hochberg([None, 0.01]) == [1, 0.02]


def test_nothing_tried_gives_nothing():
    assert benjamini_hochberg([]) == []


def test_a_p_value_above_one_is_refused():
    with pytest.raises(InputError, match="outside 0 to 1"):
        benjamini_hochberg([1.2])
