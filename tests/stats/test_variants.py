import pytest

from filmroom.errors import InputError
from filmroom.stats.decision import decide
from filmroom.stats.evidence import Evidence, Rule
from filmroom.stats.variants import decide_variants
from tests.stats.streams import versus

RULE = Rule(0.10)


def race(rule=RULE, **variants):
    return decide_variants(rule, {name: Evidence(each) for name, each in variants.items()})


def test_the_first_signal_wins_at_a_share_of_the_level():
    result = race(slow=versus(0.47), fast=versus(0.55), broken=versus(0.0))
    assert (result.winner, result.live) == ("fast", ())
    slow, fast, broken = result.decisions.values()
    assert fast == decide(Rule(0.10, alpha=0.025 / 3), Evidence(versus(0.55)))
    assert (slow.verdict, slow.blocks) == ("continue", fast.blocks)
    assert broken.verdict == "regression"
    assert broken.blocks < fast.blocks


def test_a_tie_goes_to_the_largest_lower_bound():
    result = race(Rule(0.10, look_every=500), good=versus(0.5), best=versus(0.6))
    assert [each.verdict for each in result.decisions.values()] == ["signal", "signal"]
    assert result.winner == "best"


def test_a_variant_is_dropped_at_its_verdict():
    result = race(broken=versus(0.0, blocks=100), unclear=versus(0.42, blocks=100))
    assert (result.winner, result.live) == (None, ("unclear",))


def test_a_race_of_equals_ends_without_a_winner():
    result = race(one=versus(0.35), other=versus(0.35))
    assert (result.winner, result.live) == (None, ())


def test_a_signal_waits_for_a_variant_whose_episodes_are_late():
    result = race(early=versus(0.5), late=versus(0.7, blocks=20))
    assert (result.winner, result.live) == (None, ("late",))
    assert race(early=versus(0.5), late=versus(0.7)).winner == "late"


def test_a_signal_waits_for_a_variant_whose_counts_disagree():
    variants = {"whole": Evidence(versus(0.5)), "torn": Evidence(versus(0.7), counts_agree=False)}
    result = decide_variants(RULE, variants)
    assert (result.winner, result.live) == (None, ("torn",))


def test_a_race_needs_a_variant():
    with pytest.raises(InputError, match="at least one"):
        race()
