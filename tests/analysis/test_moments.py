"""The cases behind a number."""

from collections import defaultdict

import pytest

from filmroom.analysis.finding_moments import audit_moments, cell_moments, pattern_moments
from filmroom.analysis.moments import moments
from filmroom.analysis.pictures import map_pictures
from filmroom.errors import InputError
from filmroom.lab.moments import moments_of
from tests.games.crewrift.analysis.conftest import scripted_lab  # noqa: F401 (a fixture)
from tests.games.crewrift.analysis.script import BLUE, BLUE_VOTES, GAME_OVER, RED_DIES
from tests.support import episode_row, results, write_episode


@pytest.fixture
def scripted(scripted_lab):  # noqa: F811
    return scripted_lab._parts


def add_up(lab, names):
    """Checks each metric's cases against `survey`. Returns the names of those that had any."""
    surveyed, checked = lab.survey(metrics=names).metrics, set()
    for name in names:
        found, metric = moments_of(lab._parts, name), lab._parts.catalog[name]
        sums = defaultdict(lambda: [0, 0])
        for case in found.moments:
            total = sums[case.group, case.policy, None if metric.all_episodes else case.role]
            total[:] = total[0] + case.numerator, total[1] + case.denominator
            assert case.value == case.numerator / case.denominator
        rows = [row for row in surveyed if row.metric == name and row.denominator]
        expected = {(r.group, r.policy, r.role): [r.numerator, r.denominator] for r in rows}
        assert sums == {key: pytest.approx(pair) for key, pair in expected.items()}, name
        spreads = {(s.group, s.policy, s.role): s.value for s in found.spreads}
        assert spreads == {(r.group, r.policy, r.role): pytest.approx(r.value) for r in rows}, name
        assert sum(each.cases for s in found.spreads for each in s.bins) == found.total
        values = [case.value for case in found.moments]
        assert values == sorted(values, reverse=not metric.higher_is_better), name
        checked |= {name} if rows else set()
    return checked


@pytest.mark.slow
def test_every_built_in_metric_adds_up_to_its_figure(real_lab, scripted_lab):  # noqa: F811
    names = [*real_lab._parts.catalog, "mode_share:hunt"]
    checked = add_up(real_lab, names)
    assert checked | add_up(scripted_lab, sorted({*names} - checked)) == {*names}


def test_each_shape_of_metric_adds_up_to_its_figure(scripted_lab):  # noqa: F811
    names = ["win_rate", "failure_rate", "kill_rate", "vote_misses", "skip_rate", "mode_share:hunt"]
    assert add_up(scripted_lab, names) == {*names}


def test_a_mean_is_shown_with_its_spread(real_lab, cli):
    asked = ["moments", "kill_latency", "--policy", "crewborg-aaln", "--lab", real_lab.root]
    assert "330 play ticks over 5 cases: 2, 13, 85, 166, 1,383." in cli(*asked, "--pool").out
    found = cli(*asked, "--json").json["moments"]
    assert [case["value"] for case in found] == [1383, 166, 85, 13, 2]
    kills = real_lab.sql("SELECT episode_id, slot, tick FROM events WHERE kind = 'kill'")
    assert all(
        {key: case[key] for key in kills.column_names} in kills.to_pylist() for case in found
    )


def test_a_vote_comes_with_what_the_seat_believed_before_it(scripted):
    [vote] = moments_of(scripted, "vote_precision", policy="fickle").moments
    assert (vote.slot, vote.tick, vote.value) == (BLUE, BLUE_VOTES, 0)
    beliefs = [(each["name"], each["role"], each["p"]) for each in vote.believed]
    assert beliefs == [("green", "crew", 0.6), ("cyan", "imposter", 0.6)]
    assert vote.what.startswith("It voted for green (crew). Its top suspects: green (crew) 0.60")
    assert moments_of(scripted, "vote_precision", policy="seat1").moments[0].believed is None


def test_a_metric_without_cases_is_by_seat_and_still_has_a_tick(scripted):
    found = moments_of(scripted, "kill_rate", policy="seat6")
    [seat] = found.moments
    assert (found.per, seat.tick, len(seat.ticks)) == ("seat", RED_DIES, 2)
    assert seat.what == "It killed red (crew) in Bridge."
    assert moments_of(scripted, "win_rate", policy="seat6").moments[0].tick == GAME_OVER


def test_a_users_metric_on_results_alone(lab, tmp_path):
    for game in range(4):
        winner = "crew" if game else "imposter"
        write_episode(tmp_path / "in", episode_row(["mine:v1"] * 8), results(winner=winner))
    lab.import_episodes(tmp_path / "in")
    (lab.root / "metrics" / "odd.sql").write_text(
        "-- better: lower\nSELECT episode_id, slot, nullif(slot, 3) AS Numerator, 2 AS denominator,"
        " 'soon' AS tick FROM seats, range(2);"
    )
    assert add_up(lab, ["odd"]) == {"odd"}
    found = moments_of(lab._parts, "odd", policy="mine", limit=3)
    assert (found.total, found.per) == (56, "case")
    assert [(c.value, c.tick, c.has_replay) for c in found.moments] == [(3.5, None, False)] * 3
    assert moments_of(lab._parts, "odd", limit=1, best_first=True).moments[0].value == 0
    assert "One needs a verified replay" in moments_of(lab._parts, "kill_latency").warnings[0]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"metric": "kill_latancy"}, "kill_latency"),
        ({"metric": "kills", "role": "crew"}, "only as imposter"),
        ({"metric": "kills", "limit": -1}, "0 or more"),
        ({"metric": "kills", "group": "none"}, "no group"),
    ],
)
def test_what_cannot_be_answered_is_refused(scripted, asked, message):
    with pytest.raises(InputError, match=message):
        moments(scripted.warehouse, scripted.catalog, **asked)


def test_an_audits_finding_lists_every_case(scripted_lab, scripted):  # noqa: F811
    finding = scripted_lab.audit(policies=["paranoid"]).findings[0]
    found = audit_moments(scripted.warehouse, "paranoid:v1", finding.kind)
    assert len(finding.examples) == 3 < finding.count == found.total == len(found.moments)
    with pytest.raises(InputError, match="no audit finding"):
        audit_moments(scripted.warehouse, "paranoid:v1", "stalled")


def test_the_visits_to_a_heat_maps_cells_are_all_of_its_living_time(scripted_lab, scripted):  # noqa: F811
    [picture] = map_pictures(scripted.warehouse, "seat6:v1")
    found = [cell_moments(scripted.warehouse, "seat6:v1", c.role, c.name) for c in picture.cells]
    [[alive]] = (
        scripted_lab.sql(
            "SELECT count(*) FROM positions JOIN seats USING (episode_id, slot) "
            "WHERE alive AND policy = 'seat6:v1'"
        )
        .to_pydict()
        .values()
    )
    assert sum(case.value for each in found for case in each.moments) == alive
    assert all(0 < share < 1 for cell in picture.cells for share in cell.box)


def test_both_sides_of_a_pattern_add_up_to_its_figures(local_lab):
    parts, patterns = local_lab._parts, local_lab.patterns("starter").patterns
    assert patterns
    for pattern in {p.contrast: p for p in reversed(patterns)}.values():
        asked = parts.catalog[pattern.metric], "starter", pattern.role, pattern.contrast
        for side in (pattern.ours, pattern.theirs):
            found = pattern_moments(parts.warehouse, *asked, theirs=side is pattern.theirs, limit=1)
            [spread] = found.spreads
            assert (spread.policy, spread.value) == (side.label, pytest.approx(side.value))
