"""Aligned windows, lead and lag, and intercepts, on games with known geometry."""

import pytest

from filmroom.errors import InputError
from filmroom.games.crewrift.analysis.pursuit import intercepts, lead_and_lag
from filmroom.games.crewrift.analysis.windows import aligned_windows
from tests.analysis.patterns.choreography import Script, staged


def curve(windows, group):
    [found] = (curve for curve in windows.curves if curve.group == group)
    return {point.offset: (point.events, point.mean) for point in found.points}


def test_windows_show_who_converged_on_the_victim(game):
    found = aligned_windows(game("hunt"), "kill", "distance", before=200, after=0, step=100)
    # The second kill comes 130 ticks into its round, so only the first reaches back 200.
    assert curve(found, "actor") == {-200: (1, 200), -100: (2, 110), 0: (2, 20)}
    assert curve(found, "other crew")[-200] == (1, (40 + 400 + 700) / 3)
    assert [(moment.episode_id, moment.tick) for moment in found.examples] == [
        ("hunt", 340),
        ("hunt", 1930),
    ]


def test_windows_show_what_the_killer_did_next_and_end_at_meetings(game):
    found = aligned_windows(game("hunt"), "kill", "displacement", before=0, after=1500, step=10)
    moved = curve(found, "actor")
    assert (moved[10], moved[60], moved[250]) == ((2, 10), (1, 120), (1, 200))
    assert moved[260] == moved[1500] == (0, None)


@pytest.mark.parametrize(
    ("event", "measure", "expected"),
    [
        ("A presses the button", "company", {-20: (1, 0), 0: (1, 0), 20: (0, None)}),
        ("A reports B", "distance", {-20: (1, 40), 0: (1, 40), 20: (0, None)}),
        ("A is parked, A kills B", "nearest_crew", {-20: (1, 60), 0: (1, 60), 20: (1, 100)}),
        ("A is parked, A kills B", "company", {-20: (1, 0), 0: (1, 0), 20: (1, 0)}),
        ("A is near B, A dies", "company", {-20: (1, 1), 0: (0, None), 20: (0, None)}),
    ],
)
def test_windows_align_on_the_last_step_of_a_query(game, event, measure, expected):
    found = aligned_windows(game("hunt"), event, measure, before=20, after=20, step=20)
    assert curve(found, "actor") == expected


def test_no_such_event_gives_no_curve(game):
    found = aligned_windows(game("hunt"), "vent")
    assert (found.events, found.curves) == (0, ())


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"event": "kil"}, "Did you mean kill"),
        ({"measure": "speed"}, "Known: distance"),
        ({"step": 0}, "--step must be 1 or more"),
        ({"step": 1}, "at most 200 steps"),
    ],
)
def test_a_bad_window_is_refused(game, options, complaint):
    with pytest.raises(InputError, match=complaint):
        aligned_windows(game("hunt"), **options)


def test_the_band_counts_episodes_and_not_events(tmp_path):
    def game(gap):
        script = Script(200)
        for slot in range(5):
            script.stand(slot, 100 + gap * (slot > 0), 30)
        for victim in (1, 2, 3):
            script.kill(40 * victim, 0, victim)
        return script

    with staged(tmp_path, {"a": game(10), "b": game(20)}).open() as tables:
        [point] = aligned_windows(tables, before=0, after=0).curves[0].points
    # Two episodes: a standard error of 5, and Student's t on one degree of freedom.
    assert (point.events, point.mean, point.median) == (6, 15, 15)
    assert point.high == pytest.approx(15 + 5 * 12.706, abs=0.01)


def test_the_lag_is_the_shift_that_lays_one_path_on_the_other(game):
    tables = game("stop_and_go")
    close = lead_and_lag(tables, "stop_and_go", (1, 0), end=41)
    assert (close.lag, close.leader, close.distance, close.unshifted_distance) == (10, 1, 0, 20)
    swapped = lead_and_lag(tables, "stop_and_go", (0, 1), end=41)
    assert (swapped.lag, swapped.leader) == (-10, 1)


def test_no_lag_reaches_across_a_meeting(tmp_path):
    """After a short meeting, 1 retraces what 0 walked before it. That is no following."""
    script = Script(105)
    script.path(0, (0, 100, 30), (49, 198, 30), (55, 900, 30))
    script.path(1, (49, 900, 330), (55, 100, 30), (104, 198, 30))
    script.meeting(50, 55, caller=2)
    with staged(tmp_path, {"e": script}).open() as tables:
        assert lead_and_lag(tables, "e", (0, 1)).distance > 600


def test_a_lag_needs_two_living_players(game):
    with pytest.raises(InputError, match="not alive and in play together"):
        lead_and_lag(game("hunt"), "hunt", (0, 1), start=340)


@pytest.mark.parametrize(
    ("killer", "victim", "approach", "angle", "lead", "closing"),
    [
        ((400, 300), (450, 300), "from behind", 0, 0, 50),
        ((600, 300), (400, 300), "head on", 180, 0, 200),
        ((500, 400), (400, 300), "crossing", 90, 45, 100 * 2**0.5),
        ((400, 300), (500, 300), "standing target", None, None, 100),
        ((500, 300), (400, 300), "ambush", None, None, 100),
    ],
)
def test_intercept_geometry(tmp_path, killer, victim, approach, angle, lead, closing):
    script = Script(200)
    for slot, start in enumerate((killer, victim)):
        script.path(slot, (52, *start), (100, 500, 300))
    script.kill(101, 0, 1)
    script.kill(10, 0, 2)  # too soon for 48 ticks to lie before it
    with staged(tmp_path, {"e": script}).open() as tables:
        found = intercepts(tables)
    [one] = found.intercepts
    assert (one.approach, one.moment.tick, found.cut_short) == (approach, 101, 1)
    assert (one.angle, one.lead_angle, one.closing_speed) == pytest.approx(
        (angle, lead, closing / 48)
    )
    assert one.directness == (None if approach == "ambush" else 1)
    assert [(kind.approach, kind.share) for kind in found.approaches] == [(approach, 1)]


def test_the_victim_of_a_kill_that_ends_the_game_is_dead_at_the_kill(tmp_path):
    script = Script(120)
    script.kill(100, 0, 1)
    script.playing[100:] = False
    with staged(tmp_path, {"last": script}).open() as tables:
        found = aligned_windows(tables, "kill", "company", before=10, after=0, step=10)
    assert curve(found, "target") == {-10: (1, 0), 0: (0, None)}
