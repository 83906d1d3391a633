import math
from dataclasses import replace

import pytest

from benchmarks.acceptance import command
from benchmarks.acceptance.harness import Figure
from filmroom.analysis.appearances import Appearance
from filmroom.stats import bound

SCENARIOS = command.all_scenarios(command.LEAGUE)


@pytest.mark.slow
def test_the_quick_scenarios_meet_their_limits(capsys):
    assert command.main(["--quick"]) == 0, capsys.readouterr().out


def test_a_bound_that_ignores_repeated_looks_is_caught(monkeypatch, capsys):
    monkeypatch.setattr(bound, "radius", lambda se, effect, level: 1.96 * se)
    short = replace(SCENARIOS["peeking-delta-20"], runs=200)
    monkeypatch.setattr(command, "all_scenarios", lambda folder: {short.name: short})
    assert command.main([]) == 1
    assert "MISS" in capsys.readouterr().out


def test_a_loop_that_drops_crashes_is_caught(monkeypatch):
    short = replace(SCENARIOS["crashes"], runs=40)
    assert short.measure(seed=0)[0].value < 10
    monkeypatch.setattr(Appearance, "counts", property(lambda episode: not episode.own_failure))
    scored, dropped = short.measure(seed=0)
    assert scored.missed and scored.value == dropped.value > 50


@pytest.mark.parametrize("name", SCENARIOS)
def test_every_scenario_runs_and_gives_figures(name, request):
    if name.startswith("league"):
        request.getfixturevalue("shared")
    # The forecast is judged on promoted tests only, so it needs enough runs to have some.
    runs = 100 if name.startswith("curse") else 2
    figures = replace(SCENARIOS[name], runs=runs).measure(seed=0)
    assert figures
    assert all(math.isfinite(figure.value) for figure in figures)


@pytest.mark.parametrize(("value", "missed"), [(0, True), (1, False), (3, True), (math.nan, True)])
def test_a_figure_misses_outside_its_limits(value, missed):
    assert Figure("signal %", value, at_least=1, at_most=2).missed is missed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["nonsense"], "no scenario nonsense"), (["league-score", "--league", "absent"], "--league")],
)
def test_a_scenario_that_cannot_run_is_an_error(arguments, message, capsys):
    with pytest.raises(SystemExit, match="2"):
        command.main(arguments)
    assert message in capsys.readouterr().err.splitlines()[-1]
