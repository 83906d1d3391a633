"""The engine can take over one faculty of a seat, force an action, and let policies only watch."""

import json

import pytest

from filmroom import InputError
from filmroom.games.crewrift import Simulation, brief
from filmroom.games.crewrift.kernel.state import EventKind
from filmroom.games.crewrift.play.loading import load_policy
from filmroom.games.crewrift.policy import Report
from filmroom.games.crewrift.replays.format import decode
from filmroom.games.crewrift.replays.history import history_of
from filmroom.games.crewrift.replays.verification import verify
from filmroom.wire.experiments import TRUTH, ExperimentJob, Fork, Takeover
from filmroom.wire.jobs import PolicyBuild, SeatJob
from tests.runners.lockstep.support import player, run, short_game
from tests.support import GAME, HOUSE, PlainCaller, house_roster, job, play, policy

ROLES = [*["crew"] * 6, "imposter", "imposter"]
DELAYED = {"version": "builtin-3+delay.1.3"}


def scripted(task, line, vote):
    return policy(f"""
        def play(self, view):
            return Work(view.tasks[{task}]) if len(view.tasks) == 8 else None
        def meet(self, meeting):
            return Say({line!r}) if meeting.ticks_open == 0 else Vote({vote})
    """)


CALLER = policy("""
    def play(self, view):
        return CallMeeting() if view.tick > 900 else None
""")
IDLE = policy("pass")


def taken_over(base, faculty, build, name="reference:v1"):
    seats = [*base.seats, SeatJob(policy=name, build=build)]
    return ExperimentJob(**dict(base) | {"seats": seats}, takeovers=[Takeover(0, faculty)])


def deeds(replay, slot=0):
    """The seat's first task, its lines and its votes."""
    verified = verify(decode(replay))
    events = history_of(verified).events
    own = events[events["slot"] == slot]
    lines = own[own["kind"] == EventKind.CHAT]["value"]
    return {
        "play": own[own["kind"] == EventKind.TASK_COMPLETED]["value"][:1].tolist(),
        "talk": [verified.replay.chats[line].text for line in lines],
        "vote": own[own["kind"] == EventKind.VOTE]["target"].tolist(),
    }


@pytest.mark.parametrize("faculty", ["play", "talk", "vote"])
def test_a_reference_takes_over_one_faculty_and_no_other(faculty):
    builds = scripted(0, "mine", 2), scripted(-1, "theirs", 3)
    games = [job([b, CALLER, *[IDLE] * 6], roles=ROLES, maxTicks=800) for b in builds]
    games = [each.model_copy(update=DELAYED) for each in games]
    own, theirs = (deeds(GAME.engine.play(each, PlainCaller()).replay) for each in games)
    mixed = GAME.engine.play(taken_over(games[0], faculty, builds[1]), PlainCaller())
    assert all(own[name] != theirs[name] != [] for name in own)
    assert deeds(mixed.replay) == own | {faculty: theirs[faculty]}


@pytest.mark.parametrize("faculty", ["play", "talk", "vote"])
def test_a_policy_that_takes_over_from_itself_changes_nothing(faculty):
    base = job([scripted(0, "mine", 2), *house_roster(7)], roles=ROLES).model_copy(update=DELAYED)
    again = taken_over(base, faculty, base.seats[0].build)
    replays = (GAME.engine.play(each, PlainCaller()).replay for each in (base, again))
    assert len({verify(decode(replay)).final_hash for replay in replays}) == 1


def test_the_ceiling_votes_for_an_imposter():
    base = job([scripted(0, "mine", 2), CALLER, *[IDLE] * 6], roles=ROLES, maxTicks=800)
    played = GAME.engine.play(taken_over(base, "vote", PolicyBuild(), TRUTH), PlainCaller())
    assert deeds(played.replay)["vote"] == [6]


@pytest.mark.slow
def test_a_league_player_can_be_taken_over_and_can_take_over(pool, tmp_path):
    mine, theirs = (player(environment={"LINE": line}) for line in ("mine", "theirs"))
    jobs = (
        taken_over(short_game(mine), "vote", scripted(0, "unheard", 3)),
        taken_over(short_game(mine), "talk", theirs),
    )
    voted, talked = (deeds(played.replay) for played in run(pool, tmp_path, *jobs))
    assert (voted["talk"][0], voted["vote"]) == ("mine", [3])
    assert (set(talked["talk"]), talked["vote"]) == ({"theirs"}, [-1])
    assert json.loads((tmp_path / "1/experiment.json").read_text())["wins"]


@pytest.fixture(scope="module")
def quiet():
    """Nothing happens until a meeting at about tick 920. The imposters' kills are ready."""
    base = job([IDLE, CALLER, *[IDLE] * 6], roles=ROLES, maxTicks=800, killCooldownTicks=50)
    base = base.model_copy(update=DELAYED)
    return base, GAME.engine.play(base, PlainCaller()).replay


@pytest.mark.parametrize(
    ("tick", "slot", "words", "kind", "target"),
    [
        (400, 6, "kill yellow", EventKind.KILL, 5),
        (400, 0, "Button", EventKind.MEETING_CALLED, -1),
        (400, 0, "walk to furnace", EventKind.ROOM_ENTERED, -1),
        (950, 0, "vote 7", EventKind.VOTE, 7),
        (950, 0, "say <b>hello</b>", EventKind.CHAT, -1),
    ],
)
@pytest.mark.parametrize("is_recorded", [False, True])
def test_a_forced_action_is_taken_after_the_same_game_so_far(
    quiet, tick, slot, words, kind, target, is_recorded
):
    base, replay = quiet
    recorded = GAME.engine.recorded_game(replay)
    [action] = recorded.checked_actions(tick, slot, [words])
    fork = {"fork": Fork(tick, 5, slot, action), "recording": replay if is_recorded else None}
    played = GAME.engine.play(ExperimentJob(**dict(base), **fork), PlainCaller())
    events = history_of(verify(decode(played.replay))).events
    done = events[(events["slot"] == slot) & (events["kind"] == kind) & (events["tick"] > tick)]
    assert done["target"][0] == target and played.findings["was_done"]
    assert recorded.agrees_with(played.replay, tick)
    assert not recorded.agrees_with(played.replay, 2000)


def test_holding_back_puts_off_a_kill():
    killer = policy("def play(self, view): return Kill(5, witnesses=8)")
    base = job([*[IDLE] * 6, killer, IDLE], roles=ROLES, maxTicks=300, killCooldownTicks=50)
    recorded = GAME.engine.recorded_game(GAME.engine.play(base, PlainCaller()).replay)
    tick, action, others = next(d for d in recorded.decisions(6, 0) if d.action != "hold")
    held = GAME.engine.play(
        ExperimentJob(**dict(base), fork=Fork(tick, 1, 6, "hold")), PlainCaller()
    )
    [later] = (
        d for d in GAME.engine.recorded_game(held.replay).decisions(6, 0) if d.action != "hold"
    )
    assert (action, others) == ("kill 5", ("hold",)) and 120 <= later.tick - tick < 130


@pytest.mark.parametrize(
    ("tick", "slot", "words", "cause"),
    [
        (5, 0, "button", "is not in play, which lasts from 312"),
        (400, 0, "vote 3", "seat 0 is not in a meeting"),
        (400, 0, "kill 3", "only an imposter kills"),
        (400, 0, "report", "sees no body"),
        (400, 0, "go kitchen", "There is no room 'kitchen'"),
        (400, 0, "dance", "is not an action"),
        (950, 0, "vote 8", "There is no player '8'"),
        (1030, 0, "vote 3", "has already voted"),
        (950, 0, "button", "is not in play"),
    ],
)
def test_an_action_that_is_not_open_is_refused_with_its_cause(quiet, tick, slot, words, cause):
    with pytest.raises(InputError, match=cause):
        GAME.engine.recorded_game(quiet[1]).checked_actions(tick, slot, [words])


def test_a_briefed_policy_answers_a_recorded_moment_with_its_memory(tmp_path):
    (path := tmp_path / "game").write_bytes(play(house_roster(), seed=3).replay)
    events = history_of(verify(decode(path.read_bytes()))).events
    report = events[(events["kind"] == EventKind.MEETING_CALLED) & (events["target"] >= 0)][0]
    slot, game = int(report["slot"]), Simulation.from_replay(path, int(report["tick"]) - 1)
    sleuth = brief(load_policy(HOUSE["sleuth"], "sleuth")(), game, slot)
    assert report["target"] in sleuth.book.dead and sleuth.slot == slot
    assert sleuth.play(game.view(slot)) == Report(report["target"])
    game.save(tmp_path / "so far")
    assert Simulation.from_replay(tmp_path / "so far", game.tick).view(slot).bodies
    with pytest.raises(InputError, match="Play has not begun"):
        brief(sleuth, Simulation.from_replay(path, 5), slot)
