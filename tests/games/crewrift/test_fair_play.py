"""A built-in policy knows what a league player could, no more and no less, and bears delay."""

import json

import pytest

from filmroom._util.system import tell_once
from filmroom.games.crewrift.engines import engine_of
from filmroom.games.crewrift.kernel.state import KEY_A, PLAYING, VOTING, EventKind
from filmroom.games.crewrift.replays.format import decode
from filmroom.games.crewrift.replays.verification import verify
from filmroom.games.crewrift.simulation import Simulation
from tests.games.crewrift.delay import counts
from tests.support import GAME, PRIME, PlainCaller, house_roster, job, play, policy

ROLES = ["imposter", "imposter", *["crew"] * 6]
NO_SCREENS = {"startWaitTicks": 0, "roleRevealTicks": 0}


def in_play(config, version="builtin-3"):
    game = Simulation.start(config, 1, engine_of(version))
    while game.phase != PLAYING:
        game.step()
    return game


def printed(capsys, builds, version="builtin-3", **options):
    played = job(builds, **options).model_copy(update={"version": version})
    GAME.engine.play(played, PlainCaller())
    return capsys.readouterr().out.splitlines()


def test_with_four_ticks_of_delay_no_vote_goes_astray_and_tasks_keep_their_pace():
    prompt, late, uneven, before = (
        counts(house_roster(), PRIME, version, range(12))
        for version in (
            "builtin-3",
            "builtin-3+delay.4.4",
            "builtin-3+delay.0.4",
            "builtin-2+delay.4.4",
        )
    )
    for delayed in (late, uneven):
        assert delayed["astray"] == 0 < delayed["votes"] and delayed["kills"] > 20
        assert delayed["tasks"] / delayed["ticks"] > 0.85 * prompt["tasks"] / prompt["ticks"]
    assert before["astray"] > before["votes"] / 2


@pytest.mark.parametrize("delay", ["0.0", "1.3", "4.4", "0.8"])
def test_a_late_kill_is_not_followed_by_a_report_and_a_late_vent_is_taken_once(delay):
    hunter = policy("""
        def start(self):
            self.plan = [Kill(4, witnesses=8), Vent(0), Wait(999)]
        def play(self, view):
            return self.plan.pop(0) if view.idle and self.plan else None
    """)
    for seed in range(3):
        played = job(
            [hunter, *[policy("pass")] * 7], seed, ROLES, killCooldownTicks=40, maxTicks=400
        )
        version = {"version": f"builtin-3+delay.{delay}"}
        replay = GAME.engine.play(played.model_copy(update=version), PlainCaller()).replay
        *_, game = Simulation.replaying(verify(decode(replay)))
        kinds = game.game["events"]["kind"][: game.game["event_count"]].tolist()
        assert [*map(kinds.count, (EventKind.KILL, EventKind.VENT))] == [1, 1]
        assert EventKind.MEETING_CALLED not in kinds


def test_settings_that_the_game_never_shows_do_not_reach_a_policy():
    hidden = PRIME | {"buttonCalls": 3, "killRange": 30, "taskCompleteTicks": 40}
    game = in_play(hidden | {"killCooldownTicks": 321})
    assert game.briefing(0).rules == in_play(PRIME).briefing(0).rules._replace(
        kill_cooldown_ticks=321
    )
    assert game.view(0).button_calls == 1
    assert game.mistaken_settings == {
        "button_calls": (1, 3),
        "kill_range": (20, 30),
        "task_complete_ticks": (72, 40),
    }
    assert in_play(hidden, "builtin-2").briefing(0).rules.kill_range == 30


def test_a_user_is_told_of_such_a_setting(caplog):
    tell_once.cache_clear()
    play(house_roster(), killRange=33, maxTicks=5)
    assert "kill_range is 33, so built-in policies start by taking it to be 20" in caplog.text


def test_every_published_config_is_known_from_what_it_shows(shared):
    paths = sorted(shared.glob("crewrift/variants/*.json"))
    mistakes = [in_play(json.loads(path.read_text())).mistaken_settings for path in paths]
    assert mistakes == [{}] * 6


def test_timers_that_were_never_shown_are_read_off_their_bars(capsys):
    watcher = policy("""
        think_every = 1
        def play(self, view):
            if view.tick == 101:
                print(view.kill_cooldown)
            return CallMeeting() if view.tick > 101 else None
        def meet(self, meeting):
            if meeting.ticks_open == 100:
                print(meeting.ticks_left)
    """)
    config = NO_SCREENS | {"killCooldownTicks": 200, "voteTimerTicks": 300, "maxTicks": 200}
    cooldown, left = printed(capsys, [watcher, *[policy("pass")] * 7], roles=ROLES, **config)
    assert int(cooldown) == 100 and 190 <= int(left) <= 200


def test_a_button_that_does_nothing_is_given_up(capsys):
    caller = policy("""
        def play(self, view):
            print(view.button_calls)
            return CallMeeting()
    """)
    seen = printed(capsys, [caller, *[policy("pass")] * 7], buttonCalls=0, maxTicks=200)
    assert (seen[0], seen[-1]) == ("1", "0")


def test_without_arrows_a_task_is_known_only_once_it_has_been_on_screen():
    everything = set(in_play(PRIME).view(2).tasks)
    assert set(in_play(PRIME | {"showTaskArrows": False}).view(2).tasks) < everything


def test_a_long_line_hides_those_sent_with_it_and_one_of_ten_rows_is_never_seen():
    game = in_play(PRIME)
    game.game["players"][0]["x"], game.game["players"][0]["y"] = game.setup.map.home
    game.press(next(iter(game.indices)), KEY_A)
    while game.phase != VOTING:
        game.step()
    for lines in ({0: "W" * 150, 1: "W" * 150}, {2: "W" * 320}, {3: "short"}):
        for slot, text in lines.items():
            game.say(slot, text)
        game.step()
    assert len(game.meeting.lines) == 4
    assert [line.text for line in game.view(4).chat] == ["W" * 150, "short"]


def test_a_policy_is_shown_what_league_players_see(capsys):
    killer = policy("""
        def play(self, view):
            start = 330 + 60 * self.slot
            return Kill(2 + 4 * self.slot, witnesses=8) if view.tick > start else None
    """)
    watcher = policy("""
        def play(self, view):
            for body in view.bodies:
                print("body", body.slot, view.body_number(body.slot), view.can_see(body.position))
            print("ghosts", [*view.ghosts], view.can_see((0, 0)), view.name(1), view.name(9))
            if view.bodies and view.bodies[0].slot == 2:
                ticks, places = zip(*view.path(0))
                print("path", ticks[-1] - ticks[0] + 1 == len(ticks), len(set(places)) > 5)
                print("faces left", view.faces_left(0))
        def after_game(self, winner, roles):
            print(winner, [*roles.values()] == ["imposter"] * 2 + ["crew"] * 6)
    """)
    builds = [killer, killer, watcher, *[policy("pass")] * 5]
    seen = set(printed(capsys, builds, roles=ROLES, killCooldownTicks=1, maxTicks=200))
    assert {"body 2 1 True", "body 6 2 True", "path True True", "faces left True"} <= seen
    assert {"ghosts [] False Player2 None", "ghosts [6] False Player2 None", "crew True"} <= seen
