"""Games scripted on the real engine, through replay and import."""

import numpy as np
import pytest

from filmroom.games.crewrift.replays.format import decode
from filmroom.games.crewrift.replays.history import history_of, states_at
from filmroom.games.crewrift.replays.timeline import Timeline
from filmroom.games.crewrift.replays.verification import verify
from filmroom.games.crewrift.tables.hunting import KillReadiness
from filmroom.games.crewrift.tables.trajectories import Trajectories
from tests.support import episode_row, play, policy, write_episode

ROLES = ["imposter", *["crew"] * 7]
ACCUSER = """
spoken = False
def meet(self, meeting):
    if self.spoken:
        return Vote(0)
    self.spoken = True
    return Say("red did it")
"""
SELF_REPORTER = """
killed_at = None
think_every = 1
def play(self, view):
    if not view.bodies:
        return Kill(1, witnesses=8)
    self.killed_at = self.killed_at or view.tick
    return Report(view.bodies[0].slot) if view.tick - self.killed_at >= 19 else Wait(1)
def meet(self, meeting):
    return Say("not me") if meeting.ticks_open < 5 and meeting.can_speak else Vote(None)
"""
WALKER = """
meetings = 0
def play(self, view):
    rooms, late = self.ship.rooms, view.tick > 700 + 700 * self.meetings
    return {plan}
def after_meeting(self, meeting, ejected):
    self.meetings += 1
def meet(self, meeting):
    return Vote(0 if self.meetings else None)
"""


def imported(open_lab, folder, builds, **config):
    played = play(builds, roles=ROLES, imposterCount=1, **config)
    row = episode_row([f"seat{slot}:v1" for slot in range(8)])
    lab = open_lab(folder / "lab")
    assert lab.import_episodes(write_episode(folder, row, played=played)).imported == 1
    return lab


@pytest.fixture(scope="module")
def trial(open_lab, tmp_path_factory):
    """0 kills 1 and reports it 20 ticks later. The seven living speak once each, and eject 0."""
    builds = [policy(SELF_REPORTER), *[policy(ACCUSER)] * 7]
    return imported(open_lab, tmp_path_factory.mktemp("trial"), builds, killCooldownTicks=50)


def total(lab, metric):
    readings = lab.survey(metrics=[metric]).metrics
    return sum(r.numerator for r in readings), sum(r.denominator for r in readings)


def ticks_of(lab, kind):
    return lab.sql("SELECT tick FROM events WHERE kind = ?", [kind])["tick"].to_pylist()


def test_an_ejection_on_the_tick_of_a_phase_change_is_counted(trial):
    [ejected_at] = ticks_of(trial, "ejection")
    assert ejected_at in ticks_of(trial, "phase")
    assert total(trial, "imposter_ejection_rate") == (1, 1)
    assert total(trial, "imposters_voted_out") == (6, 7)


def test_a_meeting_with_seven_accepted_lines_gives_seven(trial):
    assert len(ticks_of(trial, "meeting_called")) == 1
    assert total(trial, "chat_lines") == (7, 8)


def test_a_kill_followed_by_a_meeting_20_ticks_later_has_no_displacement_at_60(trial):
    [killed_at], [called_at] = ticks_of(trial, "kill"), ticks_of(trial, "meeting_called")
    assert called_at - killed_at == 20
    assert total(trial, "post_kill_move_10")[1] == 1
    [reading] = trial.survey(metrics=["post_kill_move_60"]).metrics
    assert (reading.value, reading.denominator) == (None, 0)
    points = trial.windows("kill", "displacement", before=0, after=60).curves[0].points
    assert [point.mean is None for point in points] == [False] * 2 + [True] * 5


@pytest.fixture(scope="module")
def errands(open_lab, tmp_path_factory):
    """0 vents away. 1 walks to the Cargo Hold, is recalled by a meeting, and sets out again."""
    plans = {
        0: "Vent(0) if self.ship.room_at(view.position) == 'Bridge' else Wait()",
        1: "GoTo(rooms['Archive' if self.meetings else 'Cargo Hold'])",
        2: "CallMeeting() if late else None",
        3: "Work(view.tasks[0]) if view.tasks else None",
    }
    builds = [policy(WALKER.format(plan=plans.get(slot))) for slot in range(8)]
    folder = tmp_path_factory.mktemp("errands")
    return imported(open_lab, folder, builds, tasksPerPlayer=1, buttonCalls=2)


def walks(flow):
    return [
        [(p.origin, p.destination, p.walks) for p in period.passages] for period in flow.periods
    ]


def test_flow_counts_walks_by_the_time_since_the_last_meeting(errands):
    assert walks(errands.room_flow(policy="seat1", edges=[130])) == [
        [("Bridge", "Archive", 1), ("Bridge", "Greenhouse", 1)],
        [("Greenhouse", "Cargo Hold", 1)],
    ]


def test_a_vent_is_no_walk(errands):
    assert len(ticks_of(errands, "vent")) == 2
    assert walks(errands.room_flow(role="imposter", edges=[])) == [[]]
    assert errands.survey(metrics=["room_entry_rate"], policies=["seat0"]).metrics[0].value == 0


@pytest.mark.parametrize(
    ("query", "seat", "matches"),
    [
        ("A leaves a room in Bridge, A enters a room in Cargo Hold", "seat1", 1),
        ("A enters a room in Bridge", "seat1", 0),
        ("A enters a room in Cargo Hold, A enters a room in Archive", "seat1", 0),
        ("A starts a task, A finishes a task within 71 ticks", "seat3", 1),
        ("A starts a task, A finishes a task within 70 ticks", "seat3", 0),
    ],
)
def test_queries_about_rooms_and_tasks(errands, query, seat, matches):
    assert errands.sequence(query, policy=seat).total == matches


@pytest.mark.parametrize(
    "episode",
    ["real-02-classic-notsus", "real-04-prime-crewborg-imposter", "sim-10-nine-players-ties"],
)
def test_ready_windows_agree_with_the_kernel_on_every_tick(shared, episode):
    path = next((shared / "crewrift" / "episodes" / episode).glob("*replay*"))
    verified = verify(decode(path.read_bytes()))
    history = history_of(verified)
    trajectories = Trajectories(history)
    ready = KillReadiness(
        trajectories, Timeline(history.events, verified.setup), verified.setup.config
    ).ready
    truth, ticks = np.zeros_like(ready), history.frames["tick"]
    for frame, state in zip(trajectories.frame_at(ticks), states_at(verified, ticks), strict=True):
        players = state["players"][: state["player_count"]]
        can_kill = (
            (players["role"] == 1) & (players["alive"] == 1) & (players["kill_cooldown"] == 0)
        )
        truth[players["slot"][can_kill], frame] = True
    assert truth.any()
    assert (ready == truth).all()
