"""Games written down tick by tick, so that every answer can be worked out by hand.

They go through the importer's own table builders. Play starts at tick 0, and a player sees
whatever is within 64 px on both axes. Nothing checks that the moves are legal.
"""

from types import SimpleNamespace

import numpy as np

from filmroom.games.crewrift.config import playable_config
from filmroom.games.crewrift.kernel.history import ABSENT, FRAME, SIGHTING
from filmroom.games.crewrift.kernel.state import EVENT, MEETING_CALL, PLAYING, Ballot, EventKind
from filmroom.games.crewrift.replays.history import History
from filmroom.games.crewrift.replays.timeline import Timeline
from filmroom.games.crewrift.setup import Setup
from filmroom.games.crewrift.tables.truth import truth_tables
from filmroom.plugin.protocol import Reconstruction
from filmroom.warehouse.parts import Entry, PartWriter
from filmroom.warehouse.schemas import table_schemas
from filmroom.warehouse.store import Warehouse
from tests.support import GAME, PRIME


class Script:
    """One game. Whoever is given no path stands alone along the bottom of the map."""

    def __init__(self, ticks, imposters=(0,), players=5, cooldown=100, winner="crew", policy=None):
        self.setup = Setup.of(playable_config(PRIME | {"killCooldownTicks": cooldown}))
        self.roles = ["imposter" if slot in imposters else "crew" for slot in range(players)]
        self.winner, self.policy, self.tables = winner, policy, {}
        self.playing, self.alive = np.ones(ticks, bool), np.ones((players, ticks), bool)
        self.place = np.array([[(50 + 200 * slot, 650)] * ticks for slot in range(players)])
        self.events, self.bodies = [], []
        for slot in range(players):
            self.event(0, EventKind.JOIN, slot, value=0)
            self.event(0, EventKind.ROLE_DEALT, slot, value=int(slot in imposters))

    def path(self, slot, *waypoints):
        """Straight runs between `(tick, x, y)` points, standing before the first and after."""
        ticks, *axes = zip(*waypoints, strict=True)
        for axis, values in enumerate(axes):
            self.place[slot, :, axis] = np.interp(range(len(self.playing)), ticks, values).round()

    def stand(self, slot, x, y):
        self.path(slot, (0, x, y))

    def event(self, tick, kind, slot=-1, target=-1, value=-1):
        self.events.append((tick, kind, slot, target, value))

    def kill(self, tick, killer, victim):
        self.event(tick, EventKind.KILL, killer, victim)
        self.alive[victim, tick:] = False
        self.bodies.append((tick, victim))

    def meeting(self, tick, until, caller, body=-1, votes=None, ejected=None):
        self.playing[tick:until] = False
        self.event(tick, EventKind.MEETING_CALLED, caller, body)
        self.event(tick, EventKind.PHASE, value=MEETING_CALL)
        for voter, choice in (votes or {}).items():
            self.event(until - 1, EventKind.BALLOT, voter, choice, Ballot.PLAYER)
        self.event(until - 1, EventKind.TALLY)
        if ejected is not None:
            self.event(until, EventKind.EJECTION, ejected)
            self.alive[ejected, until:] = False
        self.event(until, EventKind.PHASE, value=PLAYING)

    def account(self):
        history = History(self._events(), self._frames(), self._sightings())
        replay = SimpleNamespace(chats=[])
        verified = SimpleNamespace(setup=self.setup, replay=replay, last_tick=len(self.playing))
        tables = truth_tables(verified, history, Timeline(history.events, self.setup))
        fates = {e[3]: "killed" for e in self.events if e[1] == EventKind.KILL}
        fates |= {e[2]: "ejected" for e in self.events if e[1] == EventKind.EJECTION}
        seats = [
            {
                "policy": self.policy if slot == 0 and self.policy else f"seat{slot}:v1",
                "role": role,
                "win": role == self.winner,
                "kills": sum(e[1:3] == (EventKind.KILL, slot) for e in self.events),
                "fate": fates.get(slot, "survived"),
            }
            for slot, role in enumerate(self.roles)
        ]
        episode = {"replay_status": "verified", "winner": self.winner, "map": self.setup.map.name}
        return Reconstruction(episode, seats, tables | self.tables)

    def _play_tick(self, tick):
        return int(self.playing[:tick].sum())

    def _events(self):
        def spot(slot, tick):
            return (-1, -1) if slot < 0 else self.place[slot, min(tick, len(self.playing) - 1)]

        rows = [
            (t, self._play_tick(t), kind, slot, 1, *spot(slot, t), target, *spot(target, t), value)
            for t, kind, slot, target, value in sorted(self.events, key=lambda event: event[0])
        ]
        return np.array(rows, EVENT)

    def _frames(self):
        ticks, players = np.flatnonzero(self.playing), len(self.roles)
        frames = np.zeros(len(ticks), FRAME)
        frames["tick"], frames["play_tick"], frames["alive"] = ticks, range(len(ticks)), ABSENT
        frames["x"][:, :players], frames["y"][:, :players] = self.place[:, ticks].T
        frames["alive"][:, :players] = self.alive[:, ticks].T
        return frames

    def _sightings(self):
        targets = [(slot, 0, self.place[slot], self.alive[slot]) for slot in range(len(self.roles))]
        for tick, victim in self.bodies:
            lies = np.zeros_like(self.playing)
            lies[tick:] = np.logical_and.accumulate(self.playing[tick:])
            targets.append((victim, 1, self.place[victim, min(tick, len(lies) - 1)], lies))
        rows = []
        for observer, own in enumerate(self.place):
            for target, is_body, place, shown in targets:
                seen = shown & self.playing & self.alive[observer] & (observer != target)
                seen &= abs(own - place).max(axis=1) <= 64
                spans = np.flatnonzero(np.diff(seen, prepend=False, append=False)).reshape(-1, 2)
                rows += [(observer, target, is_body, *span, 0, 0, 0, 0, 0) for span in spans]
        return np.array(rows, SIGHTING)


def staged(folder, scripts):
    """A warehouse of these games, by episode id."""
    warehouse = Warehouse(folder, GAME)
    with warehouse.writing():
        writer = PartWriter(warehouse.parts_folder, table_schemas(GAME))
        for episode_id, script in scripts.items():
            writer.add(episode_id, Entry(None, [], True), script.account())
        writer.close()
        warehouse.commit([writer.folder.name])
    return warehouse
