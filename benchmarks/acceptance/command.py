"""Runs the scenarios, prints each figure beside its limits, and exits with 1 on a miss."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from benchmarks.acceptance import biases, guards, league, multiplicity, savings, single
from benchmarks.acceptance.harness import Figure, Scenario
from filmroom.errors import InputError

LEAGUE = Path(__file__).resolve().parents[3] / "shared" / "league-data" / "ranking"
QUICK = ("gain-0-rho-0.6", "gain-5-rho-0.6")
"""The scenarios that the test suite runs, at full size and with the same limits."""


def all_scenarios(league_folder: Path) -> dict[str, Scenario]:
    """Every scenario, by name."""
    modules = (single, guards, savings, biases, multiplicity)
    built_in = [scenario for module in modules for scenario in module.SCENARIOS]
    return {each.name: each for each in built_in + league.scenarios(league_folder)}


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit code."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.acceptance", description=__doc__)
    parser.add_argument("names", nargs="*", help="scenarios to run (default: all)")
    parser.add_argument("--quick", action="store_true", help="run the test suite's scenarios")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--league", type=Path, default=LEAGUE, help="the seat table's folder")
    options = parser.parse_args(arguments)
    scenarios = all_scenarios(options.league)
    names = [*options.names, *(QUICK if options.quick else ())] or list(scenarios)
    if unknown := [name for name in names if name not in scenarios]:
        parser.error(f"no scenario {unknown[0]}; choose from {', '.join(scenarios)}")

    figures: list[Figure] = []
    for name in names:
        try:
            measured = scenarios[name].measure(options.seed)
        except InputError as error:
            parser.error(str(error))
        figures += measured
        print(*(_line(name, figure) for figure in measured), sep="\n", flush=True)
    misses = sum(figure.missed for figure in figures)
    print(f"{misses} of {sum(figure.checked for figure in figures)} checked figures missed.")
    return 1 if misses else 0


def _line(name: str, figure: Figure) -> str:
    bounds = ((">=", figure.at_least), ("<=", figure.at_most))
    limits = ", ".join(f"{sign} {limit:g}" for sign, limit in bounds if limit is not None)
    outcome = "MISS" if figure.missed else "ok" if figure.checked else ""
    return f"{name:<26}{figure.label:<33}{figure.value:>9.2f}  {limits:<14}{outcome}".rstrip()
