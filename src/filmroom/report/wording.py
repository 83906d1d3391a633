"""Figures and verdicts in words, the same in the terminal, in FINDINGS.md and in the report."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from filmroom.analysis.findings import Finding
    from filmroom.stats.ratings import Rating
    from filmroom.stats.verdicts import GuardrailResult

SCREEN_NOTICE = (
    "Results against house policies on the built-in engine are a screen, not a league result. "
    "The league has other opponents, and its inputs arrive late."
)
_VERDICTS = {
    "no_signal": "no signal",
    "rerun": "re-run needed",
    "did_not_fire": "did not fire",
    "continue": "undecided",
}
MISSING = "-"


def verdict(name: str) -> str:
    return _VERDICTS.get(name, str(name))


def percent(rate: float | None) -> str:
    return MISSING if rate is None else f"{rate:.1%}"


def level(value: float | None, unit: str) -> str:
    """A metric's value."""
    if unit == "share" or value is None:
        return percent(value)
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.2f}"


def difference(value: float | None, unit: str) -> str:
    """A difference in a metric, without its unit. Shares are in percentage points."""
    if value is None:
        return MISSING
    return f"{100 * value:+.1f}" if unit == "share" else f"{value:+.3g}"


def unit_of_difference(unit: str) -> str:
    return "points" if unit == "share" else unit


def size(value: float | None, unit: str) -> str:
    """The size of an effect, with its unit."""
    number = difference(value, unit).lstrip("+").removesuffix(".0")
    return MISSING if value is None else f"{number} {unit_of_difference(unit)}".strip()


def duration(seconds: float) -> str:
    """A rough length of time."""
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.1f} hours"


def time_needed(seconds: float, basis: str | None) -> str:
    guess = " (a guess, until a game has been played)" * (basis == "assumed")
    return f"about {duration(seconds)} on this machine{guess}"


def subject(metric: str, role: str | None) -> str:
    return metric.replace("_", " ") + f" as {role}" * bool(role)


def effect(estimate: float | None, low: float | None, high: float | None, unit: str) -> str:
    """An estimate with its interval."""
    if estimate is None:
        return "no estimate"
    amount = f"{difference(estimate, unit)} {unit_of_difference(unit)}".strip()
    if unit == "share" and low is not None and high is not None:
        low, high = max(low, -1), min(high, 1)  # on a few games, the bound is wider than can be
    return f"{amount} [{difference(low, unit)}, {difference(high, unit)}]"


def headline(finding: "Finding") -> str:
    """The effect and its interval first, and then the verdict."""
    decision = finding.decision
    figures = effect(decision.estimate, decision.low, decision.high, finding.unit)
    return f"{figures} in {subject(finding.metric, finding.role)}: {verdict(decision.verdict)}"


def explanation(finding: "Finding") -> list[str]:
    """What the verdict does and does not say."""
    decision, unit = finding.decision, finding.unit
    lines = [] if decision.cause in ("gain", "harm") else [decision.reason]
    if decision.estimate is not None:
        lines.append(
            f"{finding.candidate} {level(decision.candidate_rate, unit)} against "
            f"{finding.baseline} {level(decision.baseline_rate, unit)} over {decision.blocks} "
            f"blocks; the interval is {1 - 2 * decision.alpha:.1%} and valid at every look."
        )
    if finding.claim == "exploratory":
        lines.append("Exploratory: nothing was registered beforehand, so this cannot promote.")
    elif decision.verdict == "signal":
        claim = f"{difference(decision.best_low, unit)} {unit_of_difference(unit)}".strip()
        forecast = difference(decision.forecast, unit)
        lines.append(f"Claim {claim}. The forecast, shrunk for having been picked, is {forecast}.")
        if finding.claim == "behaviour":
            lines.append("This is about behaviour: the goal was guarded, not shown to improve.")
    elif decision.verdict == "did_not_fire":
        lines.append("The change never ran, so the idea is untested, not refuted.")
    if any(arm.clipped_share for arm in finding.clipping):
        ours, theirs = (
            f"{level(arm.raw_mean, unit)} ({percent(arm.clipped_share)} clipped)"
            for arm in finding.clipping
        )
        lines.append(
            f"The verdict concerns the clipped mean. The raw means are {ours} and {theirs}."
        )
    return lines


def guardrail(result: "GuardrailResult") -> str:
    return f"{effect(result.estimate, result.low, result.high, '')}, margin {result.margin:g}"


def check_state(passed: bool | None) -> str:
    return "n/a" if passed is None else "ok" if passed else "FAILED"


def rating(found: "Rating | None") -> str:
    return MISSING if found is None else f"{found.skill:+.2f} [{found.low:+.2f}, {found.high:+.2f}]"
