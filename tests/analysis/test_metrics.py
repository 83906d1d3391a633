"""Metrics on one scripted game whose every ballot and line is known."""

import pytest
from pytest import approx

from filmroom import InputError
from tests.support import episode_row, play, policy, write_episode

# Slot 0 kills 1 in plain view and 2 reports. Then 2 accuses 0, 0 accuses 2, and 0 is ejected.
# After that 3 presses the button and is ejected in turn, and the time runs out.
SCRIPT = policy("""
    held = 0
    def play(self, view):
        if self.slot == 0:
            return Kill(1, witnesses=9)
        if self.slot == 2 and view.bodies:
            return Report(1)
        return CallMeeting() if self.slot == 3 and self.held == 1 else None
    def meet(self, meeting):
        lines = {(2, 0): Accuse(0), (2, 1): Say("again")}
        lines |= {(4, 0): Say("green is clear"), (0, 24): Accuse(2)}
        if self.held == 0 and (self.slot, meeting.ticks_open) in lines:
            return lines[self.slot, meeting.ticks_open]
        if meeting.ticks_open < 30:
            return Wait(24 - meeting.ticks_open if meeting.ticks_open < 24 else 6)
        if self.held == 0:
            return Vote({0: 2, 6: 2, 7: None}.get(self.slot, 0))
        return None if self.slot == 5 else Vote(3)
    def after_meeting(self, meeting, ejected):
        self.held += 1
        self.trace.event("meeting_over")
""")
ROLES = ["imposter", *["crew"] * 6, "imposter"]
EXPECTED = {
    "win_rate": {0: 0, 1: 1},
    "score": {0: 0, 1: 1},
    "failure_rate": {0: 0},
    "episode_failure_rate": {0: 0},
    "missed_vote_rate": {5: 1, 4: 0},
    "kills": {0: 1, 7: 0},
    "no_kill_rate": {0: 0, 7: 1},
    "multi_kill_rate": {0: 0},
    "win_given_0_kills": {0: None, 7: 0},
    "win_given_1_kill": {0: 0, 7: None},
    "win_given_2_kills": {0: None},
    "win_given_3_kills": {0: None},
    "tasks": {2: 0},
    "no_task_rate": {2: 1},
    "few_tasks_rate": {2: 1},
    "all_tasks_rate": {2: 0},
    "near_miss_rate": {2: 0},
    "vote_hits": {2: 1, 6: 0, 1: 0},
    "vote_misses": {2: 1, 6: 2, 5: 0},
    "vote_net": {2: 0, 6: -2, 5: 1},
    "vote_precision": {2: 0.5, 5: 1, 1: None},
    "skip_rate": {7: 0.5, 5: 0},
    "ballot_conversion": {2: 1, 6: None},
    "supported_misejections": {2: 1, 5: 0},
    "crew_ejections": {5: 1},
    "own_ejection_rate": {3: 1, 2: 0},
    "imposter_ejection_rate": {0: 1, 7: 0},
    "witnessed_ejection_rate": {0: 1, 7: None},
    "accusations": {2: 1, 0: 1, 4: 0},
    "accusation_accuracy": {2: 1, 4: None},
    "accusation_conversion": {2: 1, 0: 0},
    "votes_recruited": {2: 3, 0: 1},
    "first_named_ejection_rate": {2: 1, 0: None},
    "later_named_ejection_rate": {2: None, 0: 0},
    "chat_acceptance": {2: 0.5, 4: 1, 5: None},
    "meetings": {1: 2},
    "report_meetings": {1: 1},
    "button_meetings": {1: 1},
    "meetings_called": {2: 1, 3: 1, 4: 0},
}


@pytest.fixture(scope="module")
def scripted(open_lab, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scripted")
    played = play([SCRIPT] * 8, roles=ROLES, killCooldownTicks=30, maxTicks=200, voteTimerTicks=150)
    lab = open_lab(folder / "lab")
    lab.import_episodes(
        write_episode(folder, episode_row([f"seat{n}:v1" for n in range(8)]), played=played)
    )
    return lab


def readings(lab, metric):
    return {int(r.policy[4]): r.value for r in lab.survey(metrics=[metric]).metrics}


@pytest.mark.slow
@pytest.mark.parametrize("metric", EXPECTED)
def test_each_metric_has_its_known_value(scripted, metric):
    found = readings(scripted, metric)
    assert {slot: found[slot] for slot in EXPECTED[metric]} == approx(EXPECTED[metric])


def test_the_gap_between_meetings_is_on_the_play_clock(scripted):
    first, second = scripted.sql("FROM meetings ORDER BY meeting").to_pylist()
    assert readings(scripted, "meeting_gap")[1] == second["tick"] - first["end_tick"] < 30


def test_every_built_in_metric_publishes_its_parts(cli, lab):
    for metric in cli("metrics", "--lab", lab.root, "--json").json:
        header = metric["source"].partition("\nSELECT")[0]
        assert all(
            f"-- {part}: " in header for part in ("about", "numerator", "denominator", "unit")
        ), metric["name"]


def test_a_users_metric_can_read_the_trace_and_knows_which_seats_have_none(scripted):
    query = "SELECT episode_id, slot, {} AS numerator FROM {}\n"
    query += "WHERE event = 'domain.meeting_over'; -- done;\n"
    (scripted.root / "metrics/counted.sql").write_text(
        query.format("count", "trace_counts"), "utf-16"
    )
    (scripted.root / "metrics/logged.sql").write_text(query.format("1", "trace_events"))
    assert (readings(scripted, "counted")[4], readings(scripted, "logged")[4]) == (2, None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("SELECT episode_id, slot FROM seats", "must return numerator"),
        ("SELECT nonsense FROM seats", "nonsense"),
        ("-- rol: crew\nSELECT 1", "Did you mean role"),
        ("-- range: 0..1\nSELECT 1", "0 to 1"),
        ("SELECT episode_id, slot, 1 numerator, -1 denominator FROM seats", "negative"),
        ("FROM seats); DROP VIEW seats; SELECT * FROM (FROM seats", "read-only"),
    ],
)
def test_a_bad_metric_is_refused_by_name(scripted, text, cause):
    (path := scripted.root / "metrics/bad.sql").write_text(text)
    with pytest.raises(InputError, match=f"Metric bad: .*{cause}"):
        readings(scripted, "bad")
    path.unlink()
