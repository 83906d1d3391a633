"""Each metric of space and time against an answer worked out by hand from `games.py`."""

import re

import pytest

from filmroom.analysis import in_memory
from filmroom.analysis.metrics import Catalog, Metric
from filmroom.errors import InputError
from filmroom.games.crewrift.analysis.opening import before_first_meeting
from tests.analysis.patterns.choreography import staged
from tests.analysis.patterns.games import GAMES
from tests.support import GAME

# By game and metric, some slots' numerators and denominators.
ANSWERS = {
    "hunt": {
        # Ready from 100 to the kill at 340, from 440 to the report at 600, and from 1900 to 1930.
        "ready_window_ticks": {0: (240 + 160 + 30, 3)},
        "window_conversion": {0: (2, 3)},
        "window_conversion_near": {0: (1, 1)},
        "window_conversion_far": {0: (1, 2)},
        "opportunity_conversion": {0: (2, 2)},
        "kill_latency": {0: (240 + 30, 2)},
        "first_kill_ticks": {0: (340, 1)},
        "kill_gap": {0: (260 + 130, 1)},
        "kill_rate": {0: (2000, 750)},
        "chained_kill_rate": {0: (0, 1)},
        "ready_distance": {0: (200 + 260 + 20, 3)},
        "ready_contact_rate": {0: (1, 3)},
        "ready_distance_50_before": {0: (200 + 160 + 20, 3)},
        "ready_distance_200_before": {0: (200, 1)},
        "ready_distance_800_before": {0: (0, 0)},
        # Blind from 100 until it sees 1 at 318, and from 440 to 600. It sets off at 250.
        "parked_share": {0: (150 + 59, 218 + 160)},
        "pursuit_share": {0: (67, 218 + 160)},
        "post_kill_move_10": {0: (20 + 0, 2)},
        "post_kill_move_60": {0: (120, 1)},
        "post_kill_move_200": {0: (200, 1)},
        "post_kill_crew_distance_10": {0: (80 + 320, 2)},
        "post_kill_crew_distance_60": {0: (180, 1)},
        "post_kill_crew_distance_200": {0: (260, 1)},
        "witnesses": {0: (1, 2)},
        "witnessed_kill_rate": {0: (1, 2)},
        "witnessed_ejection_rate": {0: (1, 1)},
        "followed_to_death_ticks": {0: (14 + 130, 2), 2: (144, 2), 3: (0, 1), 1: (0, 0)},
        "alone_share": {3: (600, 730), 4: (750, 750)},
        "one_crewmate_share": {1: (318, 340)},
        "one_imposter_share": {3: (130, 730)},
        "crowd_share": {1: (22, 340)},
        "proximity_rate": {3: (1000, 730), 1: (0, 340)},
        "isolation_rate": {3: (1000, 730)},
        "murdered_rate": {1: (1, 1), 3: (1, 1), 4: (0, 1)},
        "murdered_first_rate": {1: (1, 1), 3: (0, 1)},
        "living_ticks": {0: (750, 1), 1: (340, 1)},
        "spawn_idle_ticks": {0: (267 + 150, 2)},
        "body_report_delay": {2: (260, 1), 4: (0, 0)},
        "ignored_body_rate": {2: (0, 1), 4: (0, 0)},
    },
    "shadow": {
        "following_rate": {0: (1000, 400), 1: (0, 200)},
        "chase_rate": {0: (1000, 400), 1: (0, 200)},
        "followed_victims": {0: (1, 1), 3: (0, 1)},
        "chained_kill_rate": {0: (1, 1)},
        "witnessed_ejection_rate": {0: (0, 0)},  # 3 sees the victim, but not the killer
        "ignored_body_rate": {3: (1, 1)},
    },
    "flight": {
        "flight_from_imposters_rate": {1: (1, 1), 5: (0, 0)},
        "flight_from_crew_rate": {1: (0, 0), 3: (0, 1), 5: (1, 1)},
    },
    "chores": {
        "fake_task_rate": {1: (1000, 950), 2: (0, 950)},
        "task_rate": {1: (0, 950), 2: (1000, 950)},
        "room_entry_rate": {3: (2000, 950), 1: (0, 950)},
        "room_return_rate": {3: (1, 2)},
        "vent_hops": {0: (1, 1), 5: (0, 1)},
        "idle_penalties": {4: (2, 1), 2: (1, 1)},
        "frozen_seat_rate": {4: (1, 1), 2: (0, 1)},
        # The second window is carried over a button meeting, so no cooldown ends there.
        "ready_distance_800_before": {0: (300, 1)},
        "ready_distance": {0: (300, 1)},
        # Half of its time in each of two cells, where the crew spend an eighth of theirs.
        "search_overlap": {0: (2 * (0.5 * 0.125) ** 0.5 * 100, 100 + 50)},
        "imposters_voted_out": {1: (1, 1), 3: (0, 1)},
        "crew_voted_out": {0: (1, 1), 5: (1, 1)},
        "partners_voted_out": {0: (1, 1), 5: (0, 1)},
        "mode_share": {0: (100 + 50, 950)},
        "mode_share:hunt": {0: (200, 950)},
        "mode_share:talk": {0: (0, 950)},
        "mode_flip_rate": {0: (2 * 1440, 950)},
    },
    "stop_and_go": {"following_rate": {0: (3000, 300)}, "chase_rate": {0: (0, 300)}},
}


@pytest.mark.parametrize(
    ("name", "metric"), [(name, metric) for name, answers in ANSWERS.items() for metric in answers]
)
def test_a_metric_gives_the_known_answer(game, catalog, name, metric):
    values = catalog[metric].values(game(name))
    for slot, answer in ANSWERS[name][metric].items():
        assert values[name, slot] == pytest.approx(answer)


def test_every_metric_of_space_and_time_has_a_known_answer(catalog):
    reads_them = re.compile(r"\b(stints|spells|ready_windows|kill_scenes)\b")
    wanted = {name for name, metric in catalog.items() if reads_them.search(metric.query)}
    assert len(wanted) > 40
    assert wanted <= {metric for answers in ANSWERS.values() for metric in answers}


def test_meetings_do_not_count_as_play(game, catalog):
    """1,200 ticks of voting lie between the two kills, and a meeting cuts off the second."""
    tables = game("hunt")
    first, second = tables.rows("FROM kill_scenes ORDER BY tick")
    assert second["tick"] - first["tick"] == 1590
    assert catalog["kill_gap"].values(tables)["hunt", 0] == (390, 1)
    assert (first["moved_60"], second["moved_10"], second["moved_60"]) == (120, 0, None)
    astride = (
        "FROM spells JOIN meetings USING (episode_id) WHERE tick_start < tick AND tick_end > tick"
    )
    assert tables.rows(astride) == []


def test_the_unit_is_the_event_and_every_metric_states_it(game, catalog):
    """One kill is 1 of 3 opportunities, and 1 of 2 ready windows however long those last."""

    def value(name):
        return catalog[name].values(game("stop_and_go"))["stop_and_go", 0]

    assert value("opportunity_conversion") == (1, 3)
    assert value("window_conversion") == (1, 2)
    assert value("followed_victims") == (1, 1)  # though three spells of following led up to it
    for metric in catalog.values():
        assert metric.unit and metric.numerator != "numerator", metric.name
        assert metric.denominator not in ("denominator", "seats"), metric.name


@pytest.mark.parametrize(
    ("metric", "slot", "answer"),
    [
        ("kills", 0, (1, 1)),
        ("window_conversion", 0, (1, 2)),
        ("living_ticks", 3, (600, 1)),
        ("murdered_rate", 3, (0, 1)),
    ],
)
def test_any_metric_can_be_cut_off_at_the_first_meeting(game, catalog, metric, slot, answer):
    assert before_first_meeting(catalog[metric]).values(game("hunt"))["hunt", slot] == answer


def test_a_metric_of_meetings_has_no_value_before_the_first(catalog):
    assert before_first_meeting(catalog["vote_hits"]) is None


def test_a_seat_without_a_trace_has_no_mode(game, catalog):
    assert ("chores", 1) not in catalog["mode_share"].values(game("chores"))


def test_a_family_lists_the_values_in_the_data(game, catalog):
    names = catalog["mode_share"].variant_names(game("chores"))
    assert set(names) == {"mode_share:idle", "mode_share:search", "mode_share:hunt"}


def test_the_value_in_a_name_stays_text(game, catalog):
    assert catalog["mode_share:x' OR 'a' = 'a"].values(game("chores"))["chores", 0] == (0, 950)


def test_the_ticks_of_a_seat_are_those_of_its_least_and_greatest_rows(game, catalog):
    seats = catalog["witnesses"].per_seat(game("hunt")).to_pylist()
    [killer] = (seat for seat in seats if seat["slot"] == 0)
    assert (killer["low_tick"], killer["high_tick"]) == (1930, 340)


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("-- sequence: A vents\nSELECT 1", "a sequence or a query"),
        ("-- sequence: A flies", "Step 1"),
        ("-- each: mode\nSELECT 1", "column = usual value"),
        ("-- view: moving\nSELECT 1", "static or sequential"),
    ],
)
def test_a_bad_header_is_refused(source, complaint):
    with pytest.raises(InputError, match=f"Metric mine: .*{complaint}"):
        Metric.parse("mine", source, GAME)


def test_only_a_family_takes_a_value():
    with pytest.raises(InputError, match="takes no value"):
        Catalog(GAME)["kills:two"]


def test_a_prelude_is_written_into_the_source_that_a_registration_freezes(game, tmp_path):
    own = (
        "WITH mine AS (FROM deaths) SELECT episode_id, victim AS slot, tick AS numerator FROM mine;"
    )
    (tmp_path / "died_at.sql").write_text(f"-- with: deaths\n\n-- unit: ticks\n{own} -- done")
    (tmp_path / "typo.sql").write_text("-- with: death\nFROM deaths")
    catalog, tables = Catalog(GAME, tmp_path), game("hunt")
    frozen = Metric.parse("died_at", catalog["died_at"].source, GAME)
    kill = tables.rows("FROM events WHERE kind = 'kill'")[0]
    sums = tables.rows(f"FROM ({frozen.query}) WHERE slot = {kill['target_slot']}")
    assert (frozen.unit, sums[0]["numerator"]) == ("ticks", kill["tick"])
    with pytest.raises(InputError, match=r"no prelude 'death'.*deaths"):
        catalog["typo"]


def test_tables_in_memory_answer_as_the_stored_ones_and_reach_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(in_memory, "_MOST_ROWS", 500)  # so that `positions` stays on disk
    warehouse = staged(tmp_path, {"hunt": GAMES["hunt"]()})
    both = "FROM kill_scenes JOIN positions USING (episode_id, slot, tick) ORDER BY ALL"
    with warehouse.open() as stored, in_memory.open_in_memory(warehouse) as copied:
        for query in ("FROM main.Events ORDER BY ALL", both):
            assert copied.rows(query) == stored.rows(query) != []
        for query in ("DROP TABLE events", f"FROM seats, read_text('{__file__}')"):
            with pytest.raises(InputError):
                copied.query(query)


def test_a_file_is_read_as_people_save_it(tmp_path):
    (tmp_path / "MINE.SQL").write_text("-- kind: Behavior\n-- range: 0 to 12,5\nFROM seats")
    metric = Catalog(GAME, tmp_path)["MINE"]
    assert (metric.limits, metric.outcome) == ((0, 12.5), False)
