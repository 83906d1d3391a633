"""Printing a verdict, and the exit code that goes with it."""

from typing import TYPE_CHECKING, Annotated

import typer

from filmroom._util.display import table
from filmroom.cli.text import say
from filmroom.report import wording

if TYPE_CHECKING:
    from filmroom.analysis.findings import Finding

_GATE_CODES = {
    "signal": 0,
    "no_signal": 10,
    "regression": 11,
    "rerun": 12,
    "continue": 13,
    "did_not_fire": 14,
}

GateFlag = Annotated[
    bool,
    typer.Option(
        "--gate",
        help="Exit with 0 for signal, 10 no signal, 11 regression, 12 re-run, "
        "13 continue, 14 did not fire.",
    ),
]


def print_finding(finding: "Finding") -> None:
    if finding.other_groups:
        say(f"In the group {finding.group}:")
    say(wording.headline(finding), *(f"  {line}" for line in wording.explanation(finding)), "")
    guards = [
        (f"guardrail: {g.name}", g.state, wording.guardrail(g, finding))
        for g in finding.decision.guardrails
    ]
    checks = [(c.name, wording.check_state(c.passed), c.detail) for c in finding.checks]
    say(*table(("Check", "State", "Detail"), guards + checks))
    for other in finding.other_groups:
        say("", f"In the group {other.group}:", wording.headline(other))
        say(*(f"  {line}" for line in wording.explanation(other)[:2]))


def leave(finding: "Finding", gate: bool) -> None:
    raise typer.Exit(_GATE_CODES[finding.decision.verdict] if gate else 0)
