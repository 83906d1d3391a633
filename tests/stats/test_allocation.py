import numpy as np
import pytest
from pytest import approx

from filmroom.stats.allocation import next_shares, opening_shares
from filmroom.stats.decision import decide
from filmroom.stats.estimator import Arm, Comparison
from filmroom.stats.evidence import Evidence, Guardrail, Rule
from tests.stats.streams import steady, versus

CREW, IMPOSTER, BOTH = (True, False), (False, True), (True, True)
BLOCKS = 400
NO_GAIN_YET, GAIN = versus(0.42, blocks=BLOCKS), versus(0.6, blocks=BLOCKS)
RULE = Rule(0.1, extended_to=BLOCKS + 1)


def decision(primary, *margins):
    """A margin of 0.5 clears, and one of 0.01 stays open."""
    level = versus(0.35, blocks=BLOCKS)
    return decide(RULE, Evidence(primary, guardrails=[Guardrail("", m, level) for m in margins]))


def test_cells_that_only_guardrails_read_open_with_a_tenth_of_the_blocks():
    assert opening_shares([3, 1, 3, 1], [True, True, False, False]) == approx(
        [0.675, 0.225, 0.075, 0.025]
    )
    assert opening_shares([3, 1], BOTH) == approx([0.75, 0.25])


@pytest.mark.parametrize(
    ("primary", "margin", "expected"),
    [(NO_GAIN_YET, 0.01, [0.9, 0.1]), (NO_GAIN_YET, 0.5, [1, 0]), (GAIN, 0.01, [0, 1])],
)
def test_blocks_go_to_what_is_still_open(primary, margin, expected):
    assert next_shares([9, 1], CREW, [IMPOSTER], [decision(primary, margin)]) == approx(expected)


def test_no_stratum_of_an_open_pooled_metric_is_closed_by_its_own_guardrail():
    searching, won = decision(NO_GAIN_YET, 0.5, 0.01), decision(GAIN, 0.5, 0.01)
    for live in ([searching], [searching, won]):
        assert next_shares([3, 1], BOTH, [CREW, IMPOSTER], live) == approx([0.75, 0.25])
    assert next_shares([9, 1], CREW, [CREW, BOTH], [won]) == approx([0.5, 0.5])


def cleared_at(games_differ):
    same = Comparison(*[Arm(steady(0.5, BLOCKS))] * 2)
    guardrail = Guardrail("", 0.1, same, games_differ)
    rule = Rule(0.1, look_every=1)
    return decide(rule, Evidence(GAIN, guardrails=[guardrail])).guardrails[0].settled_at


def test_identical_games_clear_a_guardrail_once_a_tenth_of_them_cannot_differ():
    assert 0.9**49 < 0.025 / 4 < 0.9**48
    assert cleared_at(np.zeros(BLOCKS)) == 49
    assert cleared_at(np.arange(BLOCKS) == 30) == cleared_at(None) > 80
