"""A game can be stepped, copied and taken up from a replay, with seats of any kind."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from filmroom import InputError
from filmroom.games.crewrift.engines import engine_of
from filmroom.games.crewrift.kernel.state import KEY_A, LEFT, MEETING_CALL, PLAYING, VOTING
from filmroom.games.crewrift.play.policy_seat import PolicySeat
from filmroom.games.crewrift.play.seats import RecordedSeat, play_out
from filmroom.games.crewrift.policy import Meeting
from filmroom.games.crewrift.replays.format import decode
from filmroom.games.crewrift.replays.verification import verify
from filmroom.games.crewrift.simulation import Simulation
from tests.support import GAME, PRIME, PlainCaller, house_roster, job, play, policy

AT_ONCE = PRIME | {"startWaitTicks": 0, "roleRevealTicks": 0}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    path = tmp_path_factory.mktemp("simulation") / "replay"
    path.write_bytes(play(house_roster(), seed=3).replay)
    assert decode(path.read_bytes()).chats
    return path


def house_seats(slots):
    return [PolicySeat(slot, job(house_roster()).seats[slot], PlainCaller()) for slot in slots]


def test_a_game_taken_up_at_any_tick_by_its_recordings_ends_as_it_did(recorded):
    verified = verify(decode(recorded.read_bytes()))
    seats = [RecordedSeat(slot, verified) for slot in range(8)]
    for tick in (1, 500, verified.replay.chats[0].tick, verified.replay.chats[0].tick + 1):
        game = Simulation.from_replay(recorded, tick)
        assert game.tick == tick
        play_out(game, seats)
        assert GAME.replay_reader.verify(game.replay()) == verified.report()


def test_a_copy_goes_its_own_way_and_leaves_the_game_as_it_was(recorded):
    verified = verify(decode(recorded.read_bytes()))
    game = Simulation.from_replay(recorded, verified.replay.chats[0].tick + 1)
    before, fork = (game.replay(), game.view(0)), game.copy()
    play_out(fork, [RecordedSeat(0, verified), *house_seats(range(1, 8))])
    assert (game.replay(), game.view(0)) == before and before[1].chat
    assert GAME.replay_reader.verify(fork.replay()).status == "verified"
    assert fork.replay() != recorded.read_bytes()
    play_out(game, [RecordedSeat(0, verified), *house_seats(range(1, 8))])
    assert game.replay() == fork.replay()
    with pytest.raises(InputError, match="The game ended"):
        game.step()


def test_the_view_from_a_replay_is_the_one_that_the_policy_had(capsys):
    watcher = policy("""
        def play(self, view):
            print(view.tick, view.position, view.tasks, view.players, view.last_seen(1))
            return CallMeeting() if view.button_calls else Work(0)
        def meet(self, meeting):
            print(meeting.tick, meeting)
            return Say("hello") if meeting.can_speak else Vote(None)
    """)
    roles = ["crew"] * 6 + ["imposter"] * 2
    replay = play([watcher, *house_roster(7)], seed=3, roles=roles).replay
    printed = dict(line.split(" ", 1) for line in capsys.readouterr().out.splitlines())
    seen = {}
    for game in Simulation.replaying(verify(decode(replay))):
        if str(game.tick) in printed:
            view = game.view(0)
            seen[str(game.tick)] = (
                str(view)
                if isinstance(view, Meeting)
                else f"{view.position} {view.tasks} {view.players} {view.last_seen(1)}"
            )
    assert seen == printed and any("Line(" in text for text in seen.values())


@pytest.mark.slow
def test_every_reference_replay_is_followed_to_its_last_hash(shared):
    for path in sorted(shared.glob("crewrift/episodes/*/replay")):
        verified = verify(decode(path.read_bytes()))
        game = Simulation.from_replay(path, verified.last_tick)
        assert GAME.replay_reader.verify(game.replay()).final_hash == verified.final_hash, path


def test_a_tick_or_a_seat_that_is_not_there_is_refused(recorded):
    with pytest.raises(InputError, match="is verified from tick 1 to"):
        Simulation.from_replay(recorded, 10**6)
    with pytest.raises(InputError, match="Nobody is in slot 8"):
        Simulation.from_replay(recorded, 1).view(8)


def test_seats_join_in_an_order_that_the_seed_draws_evenly():
    firsts = Counter(next(iter(Simulation.start(PRIME, seed).indices)) for seed in range(400))
    assert len(firsts) == 8 and 25 < min(firsts.values()) <= max(firsts.values()) < 75
    assert list(Simulation.start(PRIME, 1, engine_of(GAME.engine.versions[0])).indices) == [
        *range(8)
    ]


def test_a_vote_reaches_the_slot_that_was_chosen_whatever_the_order_of_joining(capsys):
    voter = policy("""
        def play(self, view):
            return CallMeeting() if self.slot == 2 else None
        def meet(self, meeting):
            return Vote(5 if self.slot < 6 else None)
        def after_meeting(self, meeting, ejected):
            print(meeting.caller, meeting.votes, ejected)
    """)
    for seed in range(4):
        play([voter] * 8, seed=seed, maxTicks=100)
    votes = dict.fromkeys(range(6), 5) | {6: None, 7: None}
    assert set(capsys.readouterr().out.splitlines()) == {f"2 {votes} 5"}


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    low=st.integers(0, 24),
    spread=st.integers(0, 24),
    gaps=st.lists(st.integers(0, 60), min_size=1, max_size=12),
)
def test_delayed_inputs_act_within_their_range_and_in_order(low, spread, gaps):
    game = Simulation.start(AT_ONCE, 7, engine_of(f"builtin-2+delay.{low}.{low + spread}"))
    sent = []
    for number, gap in enumerate(gaps):
        for _ in range(gap + 1):
            game.step()
        game.press(0, keys := LEFT * (number % 2 == 0))
        game.say(0, f"line {number}")
        sent.append((game.tick, keys))
    for _ in range(50):
        game.step()
    replay = decode(game.replay())
    assert replay.inputs["value"][-1] == sent[-1][1]
    for tick, _, _, keys, _ in replay.inputs.tolist():
        assert any(low <= tick - at <= low + spread for at, _ in sent) and keys in (0, LEFT)
    numbers = [int(chat.text.split()[1]) for chat in replay.chats]
    assert numbers == sorted(numbers) and numbers[-1] == len(gaps) - 1
    for chat, number in zip(replay.chats, numbers, strict=True):
        assert low <= chat.tick - sent[number][0] <= low + spread


def test_a_tap_between_two_ticks_counts_and_is_in_the_replay():
    game = Simulation.start(AT_ONCE, 1)
    game.step()
    game.press(0, LEFT)
    while game.player(0)["x"] > game.setup.map.home[0] + 8:
        game.step()
    assert game.phase == PLAYING
    game.press(0, KEY_A)
    game.press(0, 0)
    game.step()
    assert game.phase == MEETING_CALL
    game.advance()
    assert (game.phase, game.view(1).caller) == (VOTING, 0)
    assert GAME.replay_reader.verify(game.replay()).ticks == game.tick
