"""The built-in engine: what it writes, and what it shows a policy."""

import io
import json
import sqlite3
import zipfile
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from filmroom import InputError
from filmroom.games.crewrift.replays.format import decode
from filmroom.plugin.protocol import EpisodeEvidence
from tests.support import GAME, HOUSE, PlainCaller, house_roster, job, play, policy

MAPS = ["lantern", "croatoan"]
CONFIGS = st.fixed_dictionaries(
    {"maxTicks": st.integers(1, 1500), "imposterCount": st.integers(0, 3)},
    optional={
        "tasksPerPlayer": st.integers(0, 12),
        "killCooldownTicks": st.integers(0, 600),
        "killRange": st.integers(1, 60),
        "buttonCalls": st.integers(0, 2),
        "buttonResetsKillCooldowns": st.booleans(),
        "taskCompleteTicks": st.integers(1, 90),
        "voteTimerTicks": st.integers(1, 400),
        "voteResultTicks": st.integers(0, 72),
        "messageCooldownTicks": st.integers(0, 120),
        "startWaitTicks": st.integers(0, 3),
        "roleRevealTicks": st.integers(0, 3),
        "gameOverTicks": st.integers(0, 3),
        "maxSpeed": st.integers(100, 2000),
        "frictionNum": st.integers(0, 256),
    },
)


def on_map(name, request):
    if name == "croatoan":
        request.getfixturevalue("shared")
    return f"data/{name}.resources"


def traced_events(played, slot, name):
    database = sqlite3.connect(":memory:")
    database.deserialize(zipfile.ZipFile(io.BytesIO(played.artifacts[slot])).read("trace.db"))
    return [
        json.loads(data)
        for (data,) in database.execute(
            "SELECT data FROM traces WHERE event = ?", [f"domain.{name}"]
        )
    ]


@pytest.mark.parametrize("name", MAPS)
def test_every_replay_that_the_engine_writes_verifies(name, request):
    map_path = on_map(name, request)

    @settings(max_examples=60, derandomize=True, deadline=None)
    @given(st.integers(0, 2**62), st.integers(1, 12), CONFIGS)
    def check(seed, seats, config):
        played = play(house_roster(seats), seed=seed, mapPath=map_path, **config)
        report = GAME.replay_reader.verify(played.replay)
        assert (report.status, report.detail, report.results) == ("verified", None, played.results)

    check()


def test_the_same_seed_gives_the_same_bytes_and_a_salt_changes_only_the_play():
    first, again, other = (play(house_roster(), seed=seed, traced=True) for seed in (5, 5, 6))
    assert first == again
    assert first.replay != other.replay
    plain = job(house_roster(), seed=5)
    salted = GAME.engine.play(
        plain.model_copy(update={"seats": [s.model_copy(update={"salt": 1}) for s in plain.seats]}),
        PlainCaller(),
    )
    assert (salted.results["imposter"], salted.replay == first.replay) == (
        first.results["imposter"],
        False,
    )
    assert GAME.engine.play(plain, PlainCaller()).replay == first.replay, (
        "tracing must not change the game"
    )


@pytest.mark.parametrize("name", MAPS)
def test_the_pilot_reaches_any_point_in_about_the_walking_time(name, request):
    tourist = policy("""
        due = 10**9
        def play(self, view):
            assert view.tick < self.due, f"stuck at {view.position}"
            if view.idle:
                goal = self.ship.on_floor((self.rng.randrange(1235), self.rng.randrange(659)))
                self.due = view.tick + self.ship.distance(view.position, goal) / 2.75 * 1.2 + 70
                self.trace.event("set_off")
                return GoTo(goal)
    """)
    played = play([tourist] * 8, mapPath=on_map(name, request), traced=True)
    assert min(len(traced_events(played, slot, "set_off")) for slot in range(8)) > 30


@pytest.mark.slow
@pytest.mark.parametrize("name", MAPS)
def test_house_policies_play_the_whole_game_and_it_is_balanced(name, request):
    kinds, crew_wins, names = Counter(), 0, list(HOUSE)
    for seed in range(120):
        seated = [names[(slot + seed // 4 * (slot % 3) + seed) % 4] for slot in range(8)]
        played = play([HOUSE[n] for n in seated], seed=seed, mapPath=on_map(name, request))
        crew_wins += played.results["win"][played.results["crew"].index(1)]
        if seed < 50:
            events = (
                GAME.reconstruct(EpisodeEvidence(replay=played.replay)).tables["events"].to_pylist()
            )
            kinds.update((seated[e["slot"]], e["kind"]) for e in events if e["slot"] is not None)
    assert 0.25 <= crew_wins / 120 <= 0.65
    for kind in ("task_completed", "kill", "meeting_called", "chat", "vote"):
        assert all(kinds[policy_name, kind] for policy_name in names), kind
    assert all(kinds[policy_name, "vent"] for policy_name in ("grinder", "prowler", "shepherd"))
    assert not any(kind in ("idle_penalty", "chat_rejected") for _, kind in kinds)


WATCHER = policy("""
    think_every = 1
    def start(self):
        self.trace.event("told", partners=self.partners)
    def play(self, view):
        if view.vent_users or view.bodies:
            self.trace.event("saw", vents=view.vent_users, bodies=[b.slot for b in view.bodies])
""")
VENTER = policy("""
    done = False
    def play(self, view):
        if not self.done:
            self.done = True
            return Vent(0)
""")
ROLES = ["imposter", "imposter", *["crew"] * 6]


def test_partners_are_shown_only_to_imposters_and_only_with_a_reveal():
    for reveal, expected in ((120, [1]), (0, [])):
        played = play([WATCHER] * 8, roles=ROLES, traced=True, maxTicks=5, roleRevealTicks=reveal)
        assert [traced_events(played, slot, "told")[0]["partners"] for slot in (0, 2)] == [
            expected,
            [],
        ]


def test_a_vent_is_noticed_only_by_those_who_can_see_it():
    played = play([VENTER, *[WATCHER] * 7], roles=ROLES, traced=True, maxTicks=120)
    # Lantern's first vent is in the Bridge's south-west corner, out of the far seats' windows.
    noticed = {
        slot
        for slot in range(1, 8)
        if traced_events(played, slot, "saw") == [{"vents": [0], "bodies": []}]
    }
    assert noticed == {2, 3, 4}
    assert not traced_events(played, 7, "saw")


def test_a_burst_of_chat_hides_all_but_the_newest_three_lines():
    talker = policy("""
        def play(self, view):
            return CallMeeting() if self.slot == 0 else None
        def meet(self, meeting):
            return Accuse(0, "is <b>odd</b>\\x07") if meeting.ticks_open == 0 else Vote(0)
        def after_meeting(self, meeting, ejected):
            self.trace.event("heard", lines=[line[1:] for line in meeting.chat], ejected=ejected)
    """)
    speakers = set()
    for seed in range(4):
        played = play([talker] * 8, seed=seed, roles=ROLES, traced=True, maxTicks=100)
        replay = decode(played.replay)
        newest = [replay.joins[chat.place].slot for chat in replay.chats[-3:]]
        lines = [[slot, "red is <b>odd</b>", 0 if slot else None] for slot in newest]
        assert traced_events(played, 3, "heard") == [{"lines": lines, "ejected": 0}]
        speakers.update(newest)
    assert len(speakers) > 3  # as in the league, no slot is always heard


@pytest.mark.parametrize(
    ("intent", "cause"),
    [
        ("Work(10**6)", "no task"),
        ("Follow(-1)", "no slot"),
        ("Vote(1)", "no intent for play"),
        ("GoTo('here')", "invalid"),
    ],
)
def test_an_impossible_intent_never_reaches_the_kernel(intent, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        play([policy(f"def play(self, view): return {intent}")] * 8)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("x = (", "SyntaxError"),
        ("x = 1", "no subclass"),
        ("import nothing_of_the_kind", "line 1: ModuleNotFoundError"),
        (policy("k = Knob(3, low=0, high=1)").source, "line 3.*not a whole number from 0 to 1"),
        (policy("k = Knob(0.5)").source, "needs low= and high="),
    ],
)
def test_a_policy_that_cannot_load_is_refused_with_its_line(source, cause):
    with pytest.raises(InputError, match=cause):
        GAME.engine.knobs(source, "mine.py")
