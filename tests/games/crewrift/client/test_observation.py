"""From frames alone, the client sees what the engine shows a built-in policy."""

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from filmroom import FilmroomError
from filmroom.games.crewrift.client.game import ClientGame
from filmroom.games.crewrift.client.scene import Scene
from filmroom.games.crewrift.kernel.state import GAME_OVER, PLAYING, VOTE_RESULT
from filmroom.games.crewrift.policy import Ship, View
from filmroom.games.crewrift.replays.format import decode
from filmroom.games.crewrift.replays.verification import verify
from filmroom.games.crewrift.simulation import Simulation
from tests.games.crewrift.test_frames import SEATS
from tests.games.crewrift.wire import records
from tests.support import GAME, house_roster, play, policy

FIELDS = [name for name in View.__slots__ if not name.startswith("_")]


def observation(game, slot, in_full):
    """Everything that a policy can read. The dearer parts are read only `in_full`."""
    view = game.view(slot)
    seen = {"phase": game.phase, "view": view}
    if isinstance(view, View):
        seen["view"] = {name: getattr(view, name) for name in FIELDS}
        seen |= {"last_seen": [*map(view.last_seen, range(8))], "progress": view.task_progress}
    if isinstance(view, View) and in_full:
        (x, y), reads = view.position, (view.path, view.faces_left, view.body_number, view.name)
        grid = [(x + dx, y + dy) for dx in range(-70, 80, 20) for dy in range(-70, 80, 20)]
        seen |= {read.__name__: [*map(read, range(8))] for read in reads}
        seen |= {"ghosts": view.ghosts, "can_see": [*map(view.can_see, grid)]}
    if game.phase == VOTE_RESULT:
        seen["ejected"] = game.ejected
    if game.phase == GAME_OVER:
        seen["end"] = game.winner, game.roles
    return seen


def follow(frames, replay, slot):
    """Yields the engine's game after each frame, having checked the client against it."""
    client, games, game = ClientGame(slot), Simulation.replaying(verify(decode(replay))), None
    for frame in frames:
        client.read(frame)
        while game is None or game.tick < client.tick:
            game = next(games)
        in_full = game.tick % 16 == 0
        assert observation(client, slot, in_full) == observation(game, slot, in_full), game.tick
        client.answer()
        yield game
    told, expected = client.briefing(slot), game.briefing(slot)
    assert told[:-1] == expected[:-1]
    ours, theirs = Ship(told.map), Ship(expected.map)
    for name in ("rooms", "tasks", "vents", "vent_exits", "button", "task_areas", "room_areas"):
        assert getattr(ours, name) == getattr(theirs, name)


@pytest.mark.parametrize(
    ("game", "slot"),
    [
        pytest.param(game, slot, marks=() if game == "scripted-tour" else pytest.mark.slow)
        for game in SEATS
        for slot in SEATS[game]
    ],
)
def test_a_capture_of_the_real_server_is_seen_as_the_engine_sees_its_replay(shared, game, slot):
    folder = shared / "crewrift/captures" / game
    capture = pa.CompressedInputStream(str(folder / f"slot-{slot}.wire.zst"), "zstd").read()
    frames = [frame for direction, frame in records(capture) if direction == 0]
    ticks_of_play = 0
    for played in follow(frames, (folder / "replay.bitreplay").read_bytes(), slot):
        if played.phase == PLAYING:
            # The cooldowns are counted and not sent, so they are also held to the game's own.
            view, player = played.view(slot), played.player(slot)
            assert view.kill_cooldown == player["kill_cooldown"]
            assert view.vent_cooldown == player["vent_cooldown"]
            ticks_of_play += 1
    assert ticks_of_play > 500


CHATTER = policy("""
    def play(self, view):
        return CallMeeting() if view.button_calls and view.tick > 20 * self.slot else Work(0)
    def meet(self, meeting):
        if meeting.can_speak:
            return Say(self.rng.choice(["CREW WINS", "tick 5", "red " * self.rng.randint(1, 70)]))
        return Vote(None) if meeting.ticks_left < 60 else None
""")
QUICK = {"maxTicks": 700, "gameOverTicks": 2}
NO_SCREENS = {"startWaitTicks": 0, "roleRevealTicks": 0}
CONFIGS = {
    "a drill": GAME.setup.variants(None)["crewrift-prime-hunt-isolated"],
    "no arrows or names": QUICK | {"showTaskArrows": False, "showPlayerLabels": False},
    "settings that are never shown": QUICK | NO_SCREENS | {"killCooldownTicks": 130},
    "other colours": QUICK | {"slots": [{"color": "teal"}, {"color": "red"}, {"color": "blue"}]},
}


@pytest.mark.parametrize("name", CONFIGS)
def test_other_configs_are_seen_alike_in_both_roles(name):
    played = play([*house_roster(5), *[CHATTER] * 3], **{"voteTimerTicks": 250} | CONFIGS[name])
    for role in ("crew", "imposter"):
        slot = played.results[role].index(1)
        assert len([*follow(GAME.engine.frames(played.replay, slot)[1], played.replay, slot)]) > 300


@pytest.mark.slow
def test_twelve_players_are_told_apart():
    replay = play(house_roster(12), minPlayers=12, **QUICK).replay
    assert len([*follow(GAME.engine.frames(replay, 9)[1], replay, 9)]) > 700


@settings(derandomize=True, deadline=None)
@given(st.binary(max_size=60))
def test_any_bytes_are_a_frame_or_a_clear_error(data):
    try:
        Scene().apply(data)
    except FilmroomError as error:
        assert "not Sprite v1" in str(error)
