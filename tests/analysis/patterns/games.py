"""The choreographed games. Slot 0 is an imposter, and everyone walks 2 px a tick."""

import pyarrow as pa

from filmroom.games.crewrift.kernel.state import EventKind
from filmroom.games.crewrift.tables.schemas import SCHEMAS
from tests.analysis.patterns.choreography import Script


def hunt():
    """A long wait, a witnessed kill, a long meeting, and a kill 20 ticks before the button."""
    game = Script(2100)
    game.path(0, (250, 100, 30), (340, 280, 30), (440, 80, 30), (600, 80, 30), (1800, 680, 30))
    for slot, x in ((1, 300), (2, 340), (3, 700), (4, 1000)):
        game.stand(slot, x, 30)
    game.kill(340, 0, 1)
    game.meeting(600, 1800, caller=2, body=1)
    game.kill(1930, 0, 3)
    game.meeting(1950, 2100, caller=4, votes={2: 0, 4: 0}, ejected=0)
    return game


def shadow():
    """0 trails 1, closing from 30 px to 20, and kills it in sight of 3. Then it goes for 2."""
    game = Script(400)
    game.path(1, (0, 100, 30), (120, 340, 30))
    game.path(0, (0, 70, 30), (120, 320, 30), (200, 320, 30), (280, 320, 190))
    game.stand(2, 320, 205)
    game.stand(3, 395, 30)
    game.kill(200, 0, 1)
    game.kill(350, 0, 2)
    return game


def flight():
    """Three players are come up to at tick 26: 1 runs from the imposter, 3 stays, 5 runs from 4."""
    game = Script(100, players=6, cooldown=500)
    for comer, y in ((0, 30), (2, 230), (4, 430)):
        game.path(comer, (0, 200, y), (30, 260, y))
        game.path(comer + 1, (26, 300, y), (76, 300 if comer == 2 else 400, y))
    return game


def chores():
    """Tasks, rooms, idling and modes; a blind search from tick 800; then two ejections."""
    game = Script(1100, imposters=(0, 5), players=6, cooldown=800)
    here, there = (600, 30), (900, 30)
    game.path(0, (849, *here), (850, *there))
    game.path(4, (849, *there), (850, *here))
    game.path(1, (100, 105, 270), (110, 125, 270))  # at a station, and finishes nothing
    game.path(2, (100, 105, 330), (110, 125, 330))
    game.path(3, (0, 200, 330), (100, 400, 330), (200, 200, 330))  # Bridge, Greenhouse, Bridge
    game.event(72, EventKind.TASK_COMPLETED, 2, value=1)
    game.event(850, EventKind.VENT, 0)
    for tick, slot in ((300, 4), (780, 4), (600, 2)):
        game.event(tick, EventKind.IDLE_PENALTY, slot)
    game.meeting(900, 1000, caller=1, votes={0: 4, 1: 4, 2: 0, 5: 4}, ejected=4)
    game.meeting(1050, 1100, caller=2, votes={0: 5, 1: 5, 2: 5, 3: 0}, ejected=5)
    modes = {0: "idle", 100: "search", 150: "search", 700: "hunt", 905: "talk", 1000: "idle"}
    rows = [{"slot": 0, "server_tick": t, "tick": t, "mode": mode} for t, mode in modes.items()]
    game.tables = {
        "trace_positions": pa.Table.from_pylist(rows, SCHEMAS["trace_positions"]),
        "traces": pa.Table.from_pylist([{"slot": 0, "source": "sqlite"}], SCHEMAS["traces"]),
    }
    return game


def stop_and_go():
    """0 follows 1 three times, dropping back in between, and then kills it: one kill."""
    game = Script(300, cooldown=20)
    game.path(1, (0, 200, 30), (290, 780, 30))
    gaps = {0: 20, 40: 20, 41: 100, 99: 100, 100: 20, 140: 20, 141: 100, 199: 100, 200: 20, 240: 20}
    game.path(0, *((tick, 200 + 2 * tick - gap, 30) for tick, gap in gaps.items()))
    game.kill(240, 0, 1)
    return game


GAMES = {game.__name__: game for game in (hunt, shadow, flight, chores, stop_and_go)}
