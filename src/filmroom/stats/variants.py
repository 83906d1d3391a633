"""Testing several variants of one change against a shared baseline."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from filmroom.errors import InputError
from filmroom.stats.decision import decide
from filmroom.stats.evidence import Evidence, Rule
from filmroom.stats.verdicts import Cause, Decision, Verdict


@dataclass(frozen=True)
class VariantResults:
    """The state of a test of several variants. It is over when `live` is empty.

    Attributes:
        decisions: Each variant's own verdict. Once there is a winner none reads past its look,
            so a variant that was cut short shows "continue".
        winner: The variant to promote, if any.
        live: The variants that need more blocks.
    """

    decisions: Mapping[str, Decision]
    winner: str | None
    live: tuple[str, ...]


def decide_variants(rule: Rule, variants: Mapping[str, Evidence]) -> VariantResults:
    """Tests K variants, each at `rule.alpha`/K, so that a false winner has chance `rule.alpha`.

    Each variant is dropped at its own verdict. The signal after the fewest blocks wins; a tie
    goes to the largest lower bound, then to the variant listed first. A signal wins only when
    every other live variant has been read as far, so the pace of arrival cannot pick the winner.

    Args:
        rule: The test's settings, with the error level of all variants together.
        variants: Every registered variant, dropped ones too, with the blocks that it has.
    """
    if not variants:
        raise InputError("A test needs at least one variant.")
    shared = replace(rule, alpha=rule.alpha / len(variants))
    decisions = {name: decide(shared, evidence) for name, evidence in variants.items()}
    signals = [each.blocks for each in decisions.values() if each.verdict is Verdict.SIGNAL]
    if not signals:
        live = [name for name, each in decisions.items() if each.verdict is Verdict.CONTINUE]
        return VariantResults(decisions, None, tuple(live))

    finish = min(signals)
    for name, decision in decisions.items():
        if decision.blocks > finish:
            decisions[name] = decide(shared, variants[name], blocks=finish)
    behind = tuple(name for name, each in decisions.items() if _is_behind(each, finish))
    if behind:
        return VariantResults(decisions, None, behind)
    lows = {
        name: each.low
        for name, each in decisions.items()
        if each.verdict is Verdict.SIGNAL and each.low is not None
    }
    return VariantResults(decisions, max(lows, key=lows.__getitem__), ())


def _is_behind(decision: Decision, finish: int) -> bool:
    return decision.verdict is Verdict.CONTINUE and (
        decision.blocks < finish or decision.cause is Cause.COUNTS_DISAGREE
    )
