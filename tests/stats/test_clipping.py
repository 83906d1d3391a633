import numpy as np
import pytest

from filmroom.errors import InputError
from filmroom.stats.clipping import clip, clip_limits


def test_the_range_cuts_the_tails_and_keeps_natural_limits():
    history = np.arange(101)
    assert clip_limits(history) == (1, 99)
    assert clip_limits(history, natural=(0, None)) == (0, 99)
    assert clip_limits([], natural=(-1, 1)) == (-1, 1)


@pytest.mark.parametrize("history", [[], [2.0] * 50])
def test_a_history_without_spread_asks_for_a_stated_range(history):
    with pytest.raises(InputError, match="State the metric's range"):
        clip_limits(history)


def test_clipping_reports_what_it_hid():
    clipped = clip([-4, 0, 10, 94], (0, 10))
    assert clipped.values.tolist() == [0, 0, 10, 10]
    assert (clipped.raw_mean, clipped.clipped_share) == (25, 0.5)


def test_no_values_have_no_mean():
    assert clip([], (0, 1)).raw_mean is None
