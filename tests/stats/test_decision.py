import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom

from filmroom.errors import InputError
from filmroom.stats.bound import forecast, radius
from filmroom.stats.decision import decide
from filmroom.stats.estimator import Arm, Comparison
from filmroom.stats.evidence import Evidence, Guardrail, RoleCounts, Rule
from filmroom.stats.launches import void_rates
from filmroom.stats.verdicts import Cause, GuardrailState, Rerun, Verdict
from tests.stats.streams import steady, versus

RULE = Rule(0.10)
BETTER, EQUAL, BROKEN = versus(0.55), versus(0.35), versus(0.05)
UNSEEN = Comparison(*[Arm(np.zeros(1000), np.zeros(1000))] * 2)
UNEVEN_VOIDS = void_rates(3 * steady(0.8, 1000), np.zeros(1000))
NO_IMPOSTERS = RoleCounts("imposter", 0.25, Arm(np.zeros(1000)), Arm(steady(0.25, 1000)))


def guard(comparison, margin=0.10, name="imposter wins"):
    return Guardrail(name, margin, comparison)


def then(first, blocks, second):
    """The first comparison's opening blocks, followed by the rest of the second's."""
    pairs = (first.candidate, second.candidate), (first.baseline, second.baseline)
    return Comparison(*(Arm(np.vstack([a.y[:blocks], b.y[blocks:]])) for a, b in pairs))


ROWS = {
    Cause.CONFIGS_DIFFER: (Evidence(BETTER, configs_differ=True), "rerun", "configuration"),
    Cause.VOIDS_DIFFER: (Evidence(BETTER, voids=UNEVEN_VOIDS), "rerun", "80% of the candidate's"),
    Cause.ROLES_IMPLAUSIBLE: (Evidence(BETTER, roles=[NO_IMPOSTERS]), "rerun", "0 of 30 seats"),
    Cause.FIELD_FAILED: (Evidence(BETTER, field_failures=versus(1, 1)), "rerun", "10 of 10 seats"),
    Cause.OTHER_ROLE_CHANGED: (Evidence(BETTER, other_role_changed=True), "rerun", "change.role"),
    Cause.TRIGGER_MISSED: (Evidence(BETTER, trigger_missed=True), "rerun", "before any trigger"),
    Cause.TRIGGER_RATES_DIFFER: (
        Evidence(BETTER, trigger_rates=versus(0.5, 0.2)),
        "rerun",
        "in 50% of its games, and the baseline in 20%",
    ),
    Cause.NEVER_TRIGGERED: (Evidence(EQUAL, trigger_rates=versus(0, 0)), "did_not_fire", "name"),
    Cause.COUNTS_DISAGREE: (Evidence(BETTER, counts_agree=False), "continue", "not finished"),
    Cause.NEVER_ACTIVATED: (Evidence(BROKEN, activations=[0] * 1000), "did_not_fire", "20 blocks"),
    Cause.BELOW_MINIMUM: (Evidence(versus(1, 0, blocks=19)), "continue", "has 19"),
    Cause.HARM: (Evidence(BROKEN), "regression", "worse"),
    Cause.GUARDRAIL_TRIPPED: (
        Evidence(BETTER, guardrails=[guard(BROKEN)]),
        "regression",
        "tripped: imposter wins",
    ),
    Cause.GAIN: (Evidence(BETTER, guardrails=[guard(EQUAL)]), "signal", "cleared"),
    Cause.FUTILE: (Evidence(EQUAL), "no_signal", "unlikely"),
    Cause.LIMIT_REACHED: (Evidence(versus(0.405, blocks=2000)), "no_signal", "limit"),
    Cause.GUARDRAIL_OPEN: (
        Evidence(versus(0.55, blocks=2000), guardrails=[guard(versus(0.35, blocks=2000), 0.01)]),
        "rerun",
        "ruled out in: imposter wins. Extend",
    ),
    Cause.BUDGET_SPENT: (Evidence(versus(0.4, blocks=45), budget_spent=True), "rerun", "budget"),
    Cause.UNDECIDED: (Evidence(versus(0.4, blocks=45)), "continue", "45 blocks"),
}


@pytest.mark.parametrize("cause", [cause for cause in Cause if cause is not Cause.SMOKE_FAILED])
def test_each_row_of_the_table(cause):
    evidence, verdict, words = ROWS[cause]
    decision = decide(RULE, evidence)
    assert (decision.cause, decision.verdict) == (cause, verdict)
    assert words in decision.reason
    assert json.loads(json.dumps(asdict(decision), allow_nan=False))["verdict"] == verdict


def test_bad_data_is_told_apart_from_too_little():
    kinds = {cause: decide(RULE, evidence).rerun for cause, (evidence, *_) in ROWS.items()}
    assert {cause: kind for cause, kind in kinds.items() if kind} == {
        Cause.CONFIGS_DIFFER: Rerun.BAD_DATA,
        Cause.OTHER_ROLE_CHANGED: Rerun.BAD_DATA,
        Cause.TRIGGER_MISSED: Rerun.BAD_DATA,
        Cause.TRIGGER_RATES_DIFFER: Rerun.BAD_DATA,
        Cause.VOIDS_DIFFER: Rerun.BAD_DATA,
        Cause.FIELD_FAILED: Rerun.BAD_DATA,
        Cause.ROLES_IMPLAUSIBLE: Rerun.BAD_DATA,
        Cause.GUARDRAIL_OPEN: Rerun.EXTEND,
        Cause.BUDGET_SPENT: Rerun.EXTEND,
    }


def test_the_first_matching_row_wins():
    faults = {
        Cause.CONFIGS_DIFFER: ("configs_differ", True),
        Cause.VOIDS_DIFFER: ("voids", UNEVEN_VOIDS),
        Cause.ROLES_IMPLAUSIBLE: ("roles", [NO_IMPOSTERS]),
        Cause.COUNTS_DISAGREE: ("counts_agree", False),
        Cause.NEVER_ACTIVATED: ("activations", np.zeros(1000)),
        Cause.HARM: ("budget_spent", True),
    }
    for cause in list(faults):
        evidence = Evidence(BROKEN, **dict(faults.values()))
        assert decide(Rule(0.10, look_every=1000), evidence).cause is cause
        del faults[cause]


def test_a_signal_reports_the_first_look_whose_lower_bound_is_above_zero():
    decision = decide(RULE, Evidence(BETTER))
    history = decision.history
    assert history.blocks == tuple(range(10, decision.blocks + 1, 10))
    assert max(history.low[:-1]) <= 0 < history.low[-1] == decision.low == decision.best_low
    assert decision.estimate == pytest.approx(decision.candidate_rate - decision.baseline_rate)
    assert decision.high == pytest.approx(decision.estimate + radius(decision.se, 0.3, 0.025))
    assert decision.forecast == forecast(decision.estimate, decision.se, 0.10)


@settings(deadline=None, max_examples=40)
@given(st.integers(0, 2**32), st.floats(0.1, 0.7))
def test_blocks_beyond_a_verdict_change_nothing(seed, rate):
    rng = np.random.default_rng(seed)
    wins = rng.random((2, 600)) < [[rate], [0.35]]
    role = rng.random((2, 600)) < 0.25
    voids, fired = rng.geometric(0.9, (2, 600)) - 1, rng.random(600) < 0.1

    def evidence(n):
        in_role = Comparison(*map(Arm, (wins & role)[:, :n], role[:, :n]))
        return Evidence(
            Comparison(*map(Arm, wins[:, :n])),
            guardrails=[guard(in_role, 0.2)],
            voids=void_rates(*voids[:, :n]),
            roles=[RoleCounts("imposter", 0.25, *map(Arm, role[:, :n]))],
            activations=fired[:n],
        )

    decision = decide(RULE, evidence(600))
    for launched in (decision.blocks, decision.blocks + 7):
        assert decide(RULE, evidence(launched)) == decision
    assert decide(RULE, evidence(600), blocks=33) == decide(RULE, evidence(33))


def test_a_fault_counts_from_its_own_block_on():
    verdict = decide(RULE, Evidence(BETTER))
    after = np.arange(1000) == verdict.blocks
    within = np.arange(1000) == verdict.blocks - 1
    assert decide(RULE, Evidence(BETTER, configs_differ=after, counts_agree=~after)) == verdict
    assert decide(RULE, Evidence(BETTER, configs_differ=within)).cause is Cause.CONFIGS_DIFFER
    assert decide(RULE, Evidence(BETTER, counts_agree=~within)).cause is Cause.COUNTS_DISAGREE


def test_no_blocks_give_no_figures():
    decision = decide(RULE, Evidence(versus(0.5, blocks=0), activations=[]))
    assert (decision.verdict, decision.blocks, decision.history.blocks) == ("continue", 0, ())
    assert {decision.estimate, decision.se, decision.low, decision.forecast} == {None}


def test_pinned_strata_wait_until_each_has_been_played():
    m = np.eye(2)[(np.arange(60) >= 40).astype(int)]
    evidence = Evidence(Comparison(Arm(m, m), Arm(0 * m, m), weights=(1, 1)))
    early = decide(RULE, evidence, blocks=40)
    assert (early.cause, early.estimate) == (Cause.BELOW_MINIMUM, None)
    assert "must first play every role" in early.reason
    assert decide(RULE, evidence).history.blocks[0] == 50


def test_a_bound_crossed_below_the_minimum_does_not_count():
    fluke = then(versus(1, 0), 40, versus(0, 1))
    assert decide(RULE, Evidence(fluke)).verdict is Verdict.SIGNAL
    assert decide(Rule(0.10, min_blocks=80), Evidence(fluke)).verdict is Verdict.NO_SIGNAL


def test_a_gain_stays_shown_while_a_guardrail_takes_its_time():
    fading = then(versus(0.9), 40, EQUAL)
    decision = decide(RULE, Evidence(fading, guardrails=[guard(EQUAL)]))
    assert decision.verdict is Verdict.SIGNAL
    assert decision.low < 0 < decision.best_low


def test_a_cleared_guardrail_stays_cleared():
    souring = then(versus(0.9), 40, versus(0, 0.9))
    decision = decide(RULE, Evidence(versus(0.47), guardrails=[guard(souring)]))
    (result,) = decision.guardrails
    assert (decision.verdict, result.state) == (Verdict.SIGNAL, GuardrailState.CLEARED)
    assert result.settled_at <= 40
    assert result.estimate < -0.1 < result.low


def test_a_certain_loss_inside_the_margin_clears():
    evidence = Evidence(BETTER, guardrails=[guard(versus(0.25), margin=0.2)])
    (result,) = decide(Rule(0.10, look_every=1000), evidence).guardrails
    assert -0.2 < result.low < result.high < 0
    assert result.state is GuardrailState.CLEARED


def test_guardrails_share_the_level_for_tripping_only():
    result = decide(RULE, Evidence(BETTER, guardrails=[guard(EQUAL)] * 4)).guardrails[0]
    assert result.estimate - result.low == pytest.approx(radius(result.se, 0.1, 0.025))
    assert result.high - result.estimate == pytest.approx(radius(result.se, 0.1, 0.025 / 4))


def test_a_guardrail_without_data_is_open_and_holds_back_the_signal():
    decision = decide(RULE, Evidence(BETTER, guardrails=[guard(UNSEEN)]), blocks=400)
    (result,) = decision.guardrails
    assert (decision.verdict, result.state, result.estimate) == ("continue", "open", None)
    assert decision.best_low > 0


def test_neutral_in_one_field_and_far_worse_in_another_is_a_regression():
    guardrails = [guard(EQUAL, name="elite"), guard(versus(0.30, 0.48), name="mixed")]
    decision = decide(RULE, Evidence(BETTER, guardrails=guardrails))
    assert decision.reason == "A guardrail tripped: mixed."


def test_an_extension_reads_past_futility():
    late = Evidence(then(EQUAL, 400, versus(0.7)))
    assert decide(RULE, late).verdict is Verdict.NO_SIGNAL
    assert decide(replace(RULE, extended_to=1000), late).verdict is Verdict.SIGNAL


def test_an_extension_reads_past_the_limit_and_gives_up_at_its_own_end():
    evidence, *_ = ROWS[Cause.GUARDRAIL_OPEN]
    extended_to = decide(RULE, evidence).blocks + 200
    decision = decide(replace(RULE, extended_to=extended_to), evidence)
    assert (decision.cause, decision.blocks) == (Cause.GUARDRAIL_OPEN, extended_to)


def test_one_activation_by_the_minimum_is_enough():
    assert decide(RULE, Evidence(BETTER, activations=np.arange(1000) == 19)).verdict == "signal"


def test_five_imposter_seats_in_176_call_for_a_rerun_not_a_regression():
    roles = RoleCounts("imposter", 0.25, Arm(steady(5 / 176, 176)), Arm(steady(0.25, 176)))
    collapse = versus(0.02, 0.13, blocks=176)
    decision = decide(Rule(0.05), Evidence(collapse, roles=[roles]))
    assert (decision.verdict, decision.rerun) == (Verdict.RERUN, Rerun.BAD_DATA)


@pytest.mark.parametrize("drawn", [0, 11, 12, 25, 40, 41, 100])
def test_role_counts_fail_at_an_exact_two_sided_p_of_one_in_a_thousand(drawn):
    roles = RoleCounts("imposter", 0.25, Arm([25], [100]), Arm([drawn], [100]))
    decision = decide(RULE, Evidence(versus(0.5, blocks=1), roles=[roles]))
    p_value = 2 * min(binom.cdf(drawn, 100, 0.25), binom.sf(drawn - 1, 100, 0.25))
    assert (decision.cause is Cause.ROLES_IMPLAUSIBLE) == (p_value < 0.001)


def test_a_pinned_role_allows_no_exception():
    def cause(seats):
        roles = RoleCounts("crew", 1.0, Arm(seats), Arm(np.ones(1000)))
        return decide(RULE, Evidence(BETTER, roles=[roles])).cause

    assert cause(np.ones(1000)) is Cause.GAIN
    assert cause(np.arange(1000) != 5) is Cause.ROLES_IMPLAUSIBLE


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Rule(0), "delta"),
        (lambda: Rule(0.1, alpha=0.95), "one-sided"),
        (lambda: Rule(0.1, look_every=0), "look_every"),
        (lambda: Rule(0.1, look_every=2.5), "whole number"),
        (lambda: Rule(0.1, extended_to=-1), "extended_to"),
        (lambda: guard(EQUAL, margin=0), "margin of the guardrail imposter wins"),
        (lambda: RoleCounts("crew", 1.5, Arm([1]), Arm([1])), "share of crew"),
        (lambda: RoleCounts("crew", 0.5, Arm([0.5]), Arm([1])), "whole numbers"),
        (lambda: Evidence(versus(0.5, blocks=9), guardrails=[guard(EQUAL)]), "has 1000 blocks"),
        (lambda: Evidence(EQUAL, voids=void_rates([0], [0])), "count of voids has 1 blocks"),
        (lambda: Evidence(EQUAL, activations=[1]), "1000 entries"),
        (lambda: Evidence(EQUAL, counts_agree=[True]), "1000 entries"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(InputError, match=message):
        build()
