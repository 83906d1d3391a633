"""Figures and verdicts in words, the same in the terminal, in FINDINGS.md and in the report."""

from typing import TYPE_CHECKING

from filmroom._util.units import (
    MISSING,
    amount,
    counted,
    difference,
    effect,
    level,
    percent,
    signed,
    size,
    subject,
    unit_of_difference,
    verdict,
)

if TYPE_CHECKING:
    from filmroom.analysis.findings import Finding
    from filmroom.stats.ratings import Rating
    from filmroom.stats.verdicts import GuardrailResult

# Templates and commands take these from here too.
__all__ = [
    "MISSING",
    "amount",
    "difference",
    "effect",
    "level",
    "percent",
    "size",
    "subject",
    "unit_of_difference",
    "verdict",
]

SCREEN_NOTICE = (
    "Results against house policies on the built-in engine are a screen, not a league result: "
    "the league has other opponents, and network delay."
)


BLOCK = "A block is one game played by each version, with the same seed, seats and opponents."
VERDICTS = {
    "signal": "A signal is a gain too large to be luck.",
    "no_signal": "No signal means that no gain was shown, though a small one may exist.",
    "regression": "A regression is a loss too large to be luck.",
    "rerun": "A re-run is needed where the games were too few, or cannot be trusted.",
    "continue": "An undecided test needs more games.",
    "did_not_fire": "A change did not fire if its code never ran.",
}


def duration(seconds: float) -> str:
    """Formats a length of time roughly, such as `3 minutes`."""
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.1f} hours"


def time_needed(seconds: float, basis: str | None) -> str:
    guess = " (a guess, until a game has been played)" if basis == "assumed" else ""
    return f"about {duration(seconds)} on this machine{guess}"


def figures(finding: "Finding") -> str:
    """Formats a verdict's estimate, with its interval."""
    return effect(finding.decision.estimate, *finding.interval, finding.unit)


def headline(finding: "Finding") -> str:
    """Formats a verdict as one line: the effect, its interval, the metric and the outcome."""
    about = subject(finding.metric, finding.role)
    return f"{figures(finding)} in {about}: {verdict(finding.decision.verdict)}"


def explanation(finding: "Finding") -> list[str]:
    """Returns sentences on what the verdict does and does not show."""
    decision, unit = finding.decision, finding.unit
    lines = [finding.meaning]
    if decision.estimate is not None:
        volume = f"{counted(decision.blocks, 'block')} of games"
        if finding.claim == "exploratory":  # whose blocks include games that never began
            volume = f"{counted(finding.coverage.covered, 'seat')} in all"
        lines.append(
            f"{finding.candidate} has {amount(decision.candidate_rate, unit)} and "
            f"{finding.baseline} {amount(decision.baseline_rate, unit)}, over "
            f"{volume}. The {1 - 2 * decision.alpha:.1%} interval stays valid however often it "
            "is checked."
        )
    if finding.claim == "exploratory":
        lines.append("Exploratory: no test was registered beforehand, so this cannot promote.")
    elif decision.verdict == "signal":
        lines.append("A test tends to stop on a high estimate, so expect the real gain to be less.")
        if finding.claim == "behaviour":
            lines.append(
                "This shows a change in behaviour. It does not show that the goal improved."
            )
    elif decision.verdict == "did_not_fire":
        lines.append("The changed code never ran, so the idea is still untested.")
    if any(arm.clipped_share for arm in finding.clipping):
        ours, theirs = (
            f"{level(arm.raw_mean, unit)} ({percent(arm.clipped_share)} of seats clipped)"
            for arm in finding.clipping
        )
        lines.append(
            f"Extreme values were clipped for the verdict. The raw means are {ours} and {theirs}."
        )
    return lines


def guardrail(result: "GuardrailResult", finding: "Finding") -> str:
    """Formats a guardrail's figures. Once it is settled, its interval is not shown."""
    unit = finding.unit_of_guardrail(result.name)
    margin = size(result.margin, unit)
    if result.settled_at is None:
        now = effect(result.estimate, result.low, result.high, unit)
        return f"{now}. A loss of {margin} is not yet ruled out."
    now = signed(result.estimate, unit)
    found = f"A loss of {margin} was ruled out" if result.state == "cleared" else "A loss was shown"
    return f"{now}. {found} after {counted(result.settled_at, 'block')}."


def check_state(passed: bool | None) -> str:
    return "n/a" if passed is None else "ok" if passed else "FAILED"


def rating(found: "Rating | None") -> str:
    return MISSING if found is None else f"{found.skill:+.2f} [{found.low:+.2f}, {found.high:+.2f}]"
