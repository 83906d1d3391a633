"""A lab's hosted confirmations in words, the same in the terminal, FINDINGS.md and the report."""

from typing import TYPE_CHECKING

from filmroom._util.units import counted, effect, subject, verdict
from filmroom.loop.credit_forecast import as_credits

if TYPE_CHECKING:
    from filmroom.loop.confirm.signals import Effect
    from filmroom.loop.confirm.summary import Agreement, Confirmation, HostedTest

WINNERS_CURSE = (
    "A change is sent on only if it did well locally, partly by luck. So expect the hosted effect "
    "to be smaller, even if the engine were exact."
)


def lines(
    found: "Confirmation", local_champion: str | None, tests: list["HostedTest"]
) -> list[str]:
    """The hosted half for a terminal, with a line for each of `tests`."""
    return [
        f"Confirmation at {found.platform}: {spending(found)}.",
        *(f"  {test_line(test)}" for test in tests),
        " ".join(standing(found, local_champion)),
    ]


def spending(found: "Confirmation") -> str:
    paid = "" if found.credits is None else f", for {as_credits(found.credits)}"
    return f"{found.episodes:,} of {counted(found.budget, 'hosted episode')} used{paid}"


def standing(found: "Confirmation", local_champion: str | None) -> list[str]:
    """Sentences on which champion is confirmed, and on the local one if that is another."""
    if found.champion:
        lines = [f"The confirmed champion is {found.champion}, uploaded as {found.uploaded_as}."]
    else:
        lines = ["No champion is confirmed."]
    tested = [test for test in found.tests if test.candidate == local_champion]
    if found.waiting:
        lines.append(f"{found.waiting} is waiting for a hosted verdict.")
    if local_champion not in (found.champion, found.waiting) and tested:
        lines.append(f"The local champion, {local_champion}, was tested and is not confirmed.")
    elif not (found.tests or found.waiting):
        lines.append("There is no local signal to test yet.")
    return lines


def figures(found: "Effect | None", unit: str) -> str:
    return effect(found.estimate, found.low, found.high, unit) if found else "no estimate"


def result(test: "HostedTest") -> str:
    if test.verdict == "signal":
        return "confirmed" if test.confirmed else "signal, not in force"
    return verdict(test.verdict) if test.verdict else "no verdict"


def test_line(test: "HostedTest") -> str:
    return (
        f"{test.candidate} against {test.baseline}, in {subject(test.metric, test.role)}. "
        f"Local: {figures(test.local, test.unit)}. Hosted: {figures(test.hosted, test.unit)}, "
        f"{result(test)}."
    )


def agreement(found: "Agreement") -> str:
    """Sentences on how well local effects on one metric have predicted hosted ones."""
    counts = (
        f"Of {counted(found.tests, 'local effect')} on {subject(found.metric, None)}, "
        f"{found.same_sign} had the same sign when hosted, and {found.covered} lay within the "
        "hosted interval."
    )
    if (ratio := found.ratio) is None:
        return f"{counts} That is too few to say how well local effects predict hosted ones."
    reading = "That cannot yet tell whether local gains carry over."
    if ratio.low > 0:
        reading = "Local gains have carried over" + (", in part." if ratio.high < 1 else ".")
    elif ratio.high < 1:
        reading = "Local gains have overstated hosted ones, and may not carry over at all."
    return (
        f"{counts} Hosted effects were {ratio.estimate:.2f} times the local ones "
        f"(roughly {ratio.low:.2f} to {ratio.high:.2f}). {reading}"
    )
