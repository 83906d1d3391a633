"""What `patterns` finds, what it flags, and what it leaves alone."""

import random

import numpy as np
import pytest

from filmroom.analysis.contrasts import Contrast, Seats
from filmroom.analysis.metrics import Catalog, Metric
from filmroom.analysis.mining import mine
from filmroom.analysis.patterns import find_patterns
from filmroom.analysis.readings import MetricBySeat
from filmroom.games.crewrift.kernel.state import EventKind
from tests.analysis.patterns.choreography import Script, staged
from tests.support import GAME, episode_row, results, write_episode

pytestmark = pytest.mark.slow


def test_a_planted_behaviour_ranks_in_the_top_three(planted):
    found = planted.patterns("starter:v2", against=["starter:v1"])
    top = {pattern.metric: pattern for pattern in found.patterns[:3]}
    pattern = top["witnessed_kill_rate"]
    assert (pattern.role, pattern.contrast, pattern.view) == ("imposter", "version", "static")
    assert 0 < pattern.low < pattern.estimate < pattern.high
    assert pattern.estimate == pytest.approx(pattern.ours.value - pattern.theirs.value)
    assert (pattern.follows_outcome, pattern.direction, found.screen) == (False, "down", True)
    assert "missed_vote_rate" in found.constant["imposter"] and found.warnings == []

    assert pattern.examples
    for example in pattern.examples:
        query = "SELECT witnesses FROM kill_scenes WHERE episode_id = ? AND slot = ? AND tick = ?"
        [kill] = planted.sql(query, [example.episode_id, example.slot, example.tick]).to_pylist()
        assert kill["witnesses"] > 0 and example.policy == "starter:v2"


def test_between_identical_policies_nothing_is_reported(planted, catalog):
    """One version's games are dealt at random to two names, and all of the metrics are tried."""
    with planted._parts.warehouse.open() as tables:
        seats = Seats(tables)
        readings = [MetricBySeat(m, tables, seats) for m in catalog.values() if not m.outcome]
    own, rng, runs = seats.of("starter:v1"), np.random.default_rng(0), []
    for _ in range(60):
        first = rng.random(seats.cluster.max() + 1)[seats.cluster] < 0.5
        sides = [own & (seats.role == "imposter") & half for half in (first, ~first)]
        runs.append(mine(readings, [Contrast("version", "imposter", "a", "b", *sides)]))
    assert min(run.tried for run in runs) > 40
    assert np.mean([not run.discoveries for run in runs]) >= 0.85


class Few(Catalog):
    def __iter__(self):
        return iter(["living_ticks", "vent_hops", "meetings_called", "kills"])


def _outcome_games(policy, wins, losses, rng):
    """Wins end soon after the first meeting, and only they have a vent before it."""
    for won in [True] * wins + [False] * losses:
        call = rng.randrange(80, 120)
        end = call + rng.randrange(20, 40) + 300 * (not won)
        script = Script(end, winner="imposter" if won else "crew", policy=policy)
        script.meeting(call, call + 10, caller=0 if won and rng.random() < 0.9 else 1)
        if won and rng.random() < 0.7:
            script.event(50, EventKind.VENT, 0)
        yield script


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    rng = random.Random(0)
    games = [*_outcome_games("best:v1", 60, 20, rng), *_outcome_games("mine:v1", 20, 60, rng)]
    return staged(tmp_path_factory.mktemp("outcomes"), {f"e{n}": g for n, g in enumerate(games)})


@pytest.mark.parametrize("against", ["wins", "leaders"])
def test_a_correlate_of_winning_is_flagged_and_ranked_last(outcomes, against):
    """The best imposters "live least" only because they win sooner."""
    found = find_patterns(outcomes, Few(GAME), "mine", [against])
    by_metric = {pattern.metric: pattern for pattern in found.patterns}
    lived, vented = by_metric["living_ticks"], by_metric["vent_hops"]
    assert lived.estimate > 0 and lived.follows_outcome and not lived.before_first_meeting.holds
    assert "effect of winning or losing" in lived.suggestion
    assert vented.follows_outcome is False and vented.before_first_meeting.holds
    assert vented.rank < lived.rank and vented.direction == "up"
    assert vented.examples[0].tick == 50
    assert found.constant == {"imposter": ["kills"]}
    # That metric's query gives no tick, so its examples start at the first meeting.
    assert 80 <= by_metric["meetings_called"].examples[0].tick < 120
    if against == "leaders":
        assert lived.theirs.label == "best:v1" and not lived.same_outcome.holds
        assert (lived.ours.denominator, lived.ours.episodes) == (80, 80)
    else:
        assert by_metric["meetings_called"].follows_outcome is None


def test_a_harm_that_comes_with_wins_is_never_to_be_raised(outcomes, tmp_path):
    query = "SELECT episode_id, slot, 1 AS numerator FROM events WHERE kind = 'vent'"
    (tmp_path / "blunders.sql").write_text(f"-- better: lower\n{query}")
    catalog = {"blunders": Catalog(GAME, tmp_path)["blunders"]}
    [pattern] = find_patterns(outcomes, catalog, "mine", ["wins"]).patterns
    assert pattern.estimate < 0 and pattern.direction == "down"
    assert "common cause" in pattern.suggestion


def test_a_rare_event_that_a_small_side_lacks_is_no_pattern(tmp_path):
    """0 of 12 is to be expected at 1 in 8, though the 12 show no spread at all."""
    games = {f"e{n}": Script(5, policy="big:v1" if n < 160 else "small:v1") for n in range(172)}
    for n in range(20):
        games[f"e{n}"].event(2, EventKind.VENT, 0)
    found = find_patterns(staged(tmp_path, games), Few(GAME), "small", ["big"])
    assert (found.tried, found.patterns) == (1, [])


def test_a_stark_gap_shows_in_a_dozen_games_a_side(tmp_path):
    games = {f"e{n}": Script(9, policy="vents:v1" if n % 2 else "walks:v1") for n in range(24)}
    for n in range(1, 24, 2):
        games[f"e{n}"].event(2, EventKind.VENT, 0)
    [pattern] = find_patterns(staged(tmp_path, games), Few(GAME), "vents", ["walks"]).patterns
    assert (pattern.metric, pattern.estimate) == ("vent_hops", 1)
    assert pattern.p_value < 0.001


def test_patterns_keep_to_the_episodes_given(outcomes):
    chosen = [f"e{n}" for n in range(80, 130)]
    assert find_patterns(outcomes, Few(GAME), "mine", ["wins"], None, chosen).episodes == 50


def test_teammates_count_as_one_game(lab, tmp_path):
    """Six seats that share their result would look sure, if they were taken for six games."""
    for number in range(40):
        name, busy = ("a:v1", number % 5 < 3) if number < 20 else ("b:v1", number % 5 < 2)
        row = episode_row([name] * 6 + ["foe:v1"] * 2)
        write_episode(tmp_path / "in", row, results(tasks=[8 * busy] * 6 + [0, 0]))
    lab.import_episodes(tmp_path / "in")
    with lab._parts.warehouse.open() as tables:
        seats = Seats(tables)
        source = "SELECT episode_id, slot, tasks = 8 AS numerator FROM seats"
        reading = MetricBySeat(Metric.parse("busy", source, GAME), tables, seats)
    gap = reading.gap(Contrast("version", "crew", "a", "b", seats.of("a:v1"), seats.of("b:v1")))
    assert (gap.estimate, gap.clusters) == (pytest.approx(0.2), 40)
    assert gap.se == pytest.approx((40 / 39 * 2 * 0.24 / 20) ** 0.5)


def test_too_few_games_are_said_to_be_too_few(tmp_path):
    games = {f"e{n}": Script(5, policy="new:v1") for n in range(3)}
    found = find_patterns(staged(tmp_path, games), Few(GAME), "new")
    assert (found.tried, found.patterns) == (0, [])
    assert len(found.warnings) == 2 and "of the 10 games needed" in found.warnings[0]
