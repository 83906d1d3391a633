"""A game of Crewrift that can be stepped, copied, and started from a replay."""

import copy
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from filmroom._util.files import digest_of, read_bytes
from filmroom.errors import InputError
from filmroom.games.crewrift.config import playable_config
from filmroom.games.crewrift.engines import NEWEST, EngineVersion
from filmroom.games.crewrift.kernel import live, state, tape
from filmroom.games.crewrift.kernel.inputs import DELAY_PERIOD, INPUT_QUEUE
from filmroom.games.crewrift.kernel.pilot import ORDER, STAND
from filmroom.games.crewrift.kernel.senses import SENSES
from filmroom.games.crewrift.kernel.state import MAX_PLAYERS, Array, KernelRecord, snapshot_of
from filmroom.games.crewrift.meeting import MeetingState
from filmroom.games.crewrift.policy.ship import world_of
from filmroom.games.crewrift.policy.views import Meeting, View
from filmroom.games.crewrift.replays.format import (
    MAX_TICKS,
    Chat,
    Drawing,
    Join,
    Leave,
    clean_chat,
    decode,
    encode,
)
from filmroom.games.crewrift.replays.recorder import Recorder
from filmroom.games.crewrift.replays.verification import Verification, verify
from filmroom.games.crewrift.results import results_of
from filmroom.games.crewrift.setup import Setup

_SLOT_BITS = (1 << MAX_PLAYERS) - 1


class Simulation:
    """One game, between two ticks. Seats are known by slot. Make one with `start` or `from_replay`.

    A seat's buttons come from `press`, or from the pilot once its order is marked `piloted`.

    Attributes:
        tick: How many ticks have been played.
        is_over: Whether the game's last tick has been played.
        phase_changed: Whether the latest tick began a new phase.
        asked: A bit for each piloted slot whose policy is due to be asked now.
        meeting: The meeting, during the vote and its result.
        games: The kernel's state, as an array of one record. `game` is that record.
        orders: By slot, what the pilot is to do.
    """

    def __init__(self, setup: Setup) -> None:
        self.setup, self._world = setup, world_of(setup.map)
        self.tick = self.asked = 0
        self.is_over = self.phase_changed = False
        self.meeting: MeetingState | None = None
        self._recorder = Recorder()
        self._indices: dict[int, int] = {}
        self._tasks: dict[int, tuple[int, ...]] = {}
        self._late_lines: dict[tuple[int, int], str] = {}  # by the tick they are due, and slot
        by_slot = (np.zeros(MAX_PLAYERS, kind) for kind in (ORDER, SENSES, INPUT_QUEUE))
        self._hold(setup.new_game(), *by_slot, np.zeros(1, live.LOG))

    def _hold(self, *arrays: Array) -> None:
        self._arrays = self.games, self.orders, senses, self._queues, self._logs = arrays
        self.game, self._clock = self.games[0], self.games["clock"]
        self._arguments = (self.games, *self._world, self.orders, senses, self._queues, self._logs)
        self._phase, self._tasks_done = self.games["phase"], self.game["players"]["tasks_done"]
        self._senses, self._intents = as_integers(senses), self.orders["intent"]

    @classmethod
    def start(cls, config: Mapping[str, Any], seed: int, engine: EngineVersion = NEWEST) -> Self:
        """A game under this config, with every seat in the lobby."""
        simulation = cls(Setup.of(playable_config(config, seed)))
        slots = list(range(len(simulation.setup.slots)))
        if engine.seeded_joins:
            slots.sort(key=lambda slot: digest_of(["join", seed, slot]))
        for index, slot in enumerate(slots):
            simulation._change_roster(np.array([(0, tape.JOIN, index, slot, slot)], tape.CUE))
        low, high = engine.delay_ticks
        if high:
            # A hash gives the same draws in every release, which NumPy does not promise.
            luck = hashlib.shake_128(f"delay {seed}".encode()).digest(
                2 * DELAY_PERIOD * MAX_PLAYERS
            )
            draws = np.frombuffer(luck, "<u2").reshape(MAX_PLAYERS, DELAY_PERIOD)
            simulation._queues["delays"] = low + draws % (high - low + 1)
        return simulation

    @classmethod
    def from_replay(cls, path: Path | str, tick: int) -> Self:
        """The game in a replay file, after that tick. Each seat goes on holding its buttons.

        Raises:
            InputError: The replay cannot be read, or is not verified as far as that tick.
        """
        verified = verify(decode(read_bytes(Path(path)), with_drawings=True))
        if not 1 <= tick <= verified.last_tick:
            raise InputError(f"{path} is verified from tick 1 to {verified.last_tick}, not {tick}.")
        return next(each for each in cls.replaying(verified) if each.tick == tick)

    @classmethod
    def replaying(cls, verified: Verification) -> Iterator[Self]:
        """Yields one simulation again and again: after each tick that the replay confirms."""
        simulation, cues, replay = cls(verified.setup), verified.tape, verified.replay
        starts = np.searchsorted(cues["tick"], np.arange(verified.last_tick + 1)).tolist()
        drawings = list(reversed(replay.drawings))
        for tick in range(verified.last_tick):
            due = cues[starts[tick] : starts[tick + 1]]
            if len(due):
                simulation._play_cues(due, replay.chats)
            while drawings and drawings[-1].tick <= tick:
                simulation._recorder.drawings.append(drawings.pop())
            simulation.step()
            yield simulation

    def copy(self) -> Self:
        """The same game, which from here on goes its own way."""
        twin = copy.copy(self)
        twin._hold(*map(snapshot_of, self._arrays))
        twin.meeting, twin._recorder = copy.copy(self.meeting), self._recorder.copy()
        twin._tasks, twin._late_lines = dict(self._tasks), dict(self._late_lines)
        return twin

    def step(self) -> None:
        """Plays one tick."""
        self.advance(self.tick + 1)

    def advance(self, until: int = MAX_TICKS + 1) -> None:
        """Plays to that tick. It stops sooner to ask a policy, at a new phase, and at the end."""
        if self.is_over:
            raise InputError(f"The game ended at tick {self.tick}.")
        answer = 0
        while not answer & ~live.LOG_FULL and self.tick < until:
            stop = min(until, self._deliver_lines()) if self._late_lines else until
            answer = live.advance(*self._arguments, stop)
            self.tick = self._clock.item()
            if answer & live.LOG_FULL:
                self._recorder.empty_log(self._logs[0])
                if self.tick > MAX_TICKS:
                    raise InputError(f"The game ran past the limit of {MAX_TICKS:,} ticks.")
        self.asked, self.is_over = answer & _SLOT_BITS, bool(answer & live.ENDED)
        self.phase_changed = bool(answer & live.PHASE_CHANGED)
        if self.phase_changed and self.phase != state.VOTE_RESULT:
            voting = self.phase == state.VOTING
            self.meeting = MeetingState(self.game, self.colours) if voting else None

    @property
    def phase(self) -> int:
        return int(self._phase.item())

    @property
    def colours(self) -> tuple[str, ...]:
        """Each slot's colour."""
        seats = max(len(self.setup.slots), max(self._indices, default=-1) + 1)
        return tuple(colour.name for colour in self.setup.colours[:seats])

    @property
    def indices(self) -> Mapping[int, int]:
        """By slot, each player's place in the game's list, which is in the order of joining."""
        return self._indices

    def player(self, slot: int) -> KernelRecord:
        """The kernel's record of the player in a slot."""
        return self.game["players"][self._index_of(slot)]

    def view(self, slot: int) -> View | Meeting | None:
        """What a policy in that seat would be shown now. None outside play and meetings."""
        index = self._index_of(slot)
        if self.meeting:
            return self.meeting.view(self.game, slot, self.tick)
        if self._phase.item() != state.PLAYING:
            return None
        idle, calls = bool(self._intents[slot] == STAND), self.setup.config.button_calls
        numbers = self._senses[slot].tolist()
        return View(self.tick, numbers, self._tasks_left(slot, index), calls, idle)

    def press(self, slot: int, keys: int) -> None:
        """Sets the buttons that a seat holds, from the next tick on unless inputs are delayed."""
        self._index_of(slot)
        live.send_keys(self._queues, slot, self.tick, keys & 0x7F)

    def say(self, slot: int, text: str | bytes) -> None:
        """Sends a line of chat, which the game may reject."""
        self._index_of(slot)
        sent = text.encode(errors="replace") if isinstance(text, str) else text
        line = clean_chat(sent).strip()
        if (due := live.chat_due(self._queues, slot, self.tick)) > self.tick:
            self._late_lines[due, slot] = line
        else:
            self._offer_line(self._indices[slot], line)

    def draw(self, slot: int, messages: bytes) -> None:
        """Keeps a seat's debug drawing, for the replay and for its next frame."""
        self._recorder.drawings.append(Drawing(self.tick, self._index_of(slot), messages))

    def drawing(self, slot: int) -> bytes:
        """What a seat drew just before the latest tick."""
        messages, index = b"", self._indices.get(slot)
        for drawn in reversed(self._recorder.drawings):
            if drawn.tick < self.tick - 1:
                break
            if (drawn.tick, drawn.place) == (self.tick - 1, index):
                messages = drawn.messages + messages
        return messages

    def results(self) -> dict[str, Any]:
        """The game's `results.json`, as things stand."""
        return results_of(self.game, self.setup)

    def replay(self) -> bytes:
        """The replay file of the game so far."""
        self._recorder.empty_log(self._logs[0])
        return encode(self._recorder.replay(self.setup.config))

    def _index_of(self, slot: int) -> int:
        if (index := self._indices.get(slot)) is None:
            raise InputError(f"Nobody is in slot {slot} at tick {self.tick}.")
        return index

    def _tasks_left(self, slot: int, index: int) -> tuple[int, ...]:
        tasks = self._tasks.get(slot)
        if tasks is None or (
            tasks and self._tasks_done[index] + len(tasks) > self.setup.config.tasks_per_player
        ):
            player, done = self.player(slot), self.game["done"]
            dealt = sorted(player["assigned"][: player["assigned_count"]].tolist())
            tasks = self._tasks[slot] = tuple(each for each in dealt if not done[each] >> index & 1)
        return tasks

    def _deliver_lines(self) -> int:
        """Offers the late lines that are due, and gives the tick at which the next is."""
        for due, slot in sorted(self._late_lines):
            if due > self.tick:
                return due
            self._offer_line(self._indices[slot], self._late_lines.pop((due, slot)))
        return MAX_TICKS + 1

    def _offer_line(self, index: int, text: str) -> None:
        slot = next((slot for slot, at in self._indices.items() if at == index), state.NOBODY)
        voting = self.meeting if self.phase == state.VOTING else None
        if text and voting and voting.can_speak(slot, self.tick):
            voting.add_line(self.tick, slot, text)
            self.orders["next_ask"] = self.tick + 1
        cue = (self.tick, tape.CHAT, index, len(self._recorder.chats), bool(text))
        live.apply_now(self.games, self._world.boards, np.array([cue], tape.CUE))
        self._recorder.chats.append(Chat(self.tick, index, text))

    def _play_cues(self, cues: Array, chats: Sequence[Chat]) -> None:
        """Applies one tick's cues of a replay, which are in the order of their kinds."""
        first_input, first_chat = np.searchsorted(cues["kind"], (tape.INPUT, tape.CHAT)).tolist()
        for place in range(first_input):
            self._change_roster(cues[place : place + 1])
        live.apply_now(self.games, self._world.boards, inputs := cues[first_input:first_chat])
        self._recorder.inputs.append(inputs.tobytes())
        self._queues["held"][list(self._indices)] = self.game["keys"][: len(self._indices)]
        for _, _, index, line, _ in cues[first_chat:].tolist():
            self._offer_line(index, chats[line].text)

    def _change_roster(self, cues: Array) -> None:
        """Applies one join, leave or change of connection."""
        _, kind, index, account, slot = cues[0].tolist()
        if kind == tape.JOIN:
            self._recorder.joins.append(Join(self.tick, index, self.setup.names[account], slot))
        elif kind == tape.LEAVE:
            self._recorder.leaves.append(Leave(self.tick, index))
            if self.meeting:
                self.meeting.remove_player(list(self._indices)[index])
        live.apply_now(self.games, self._world.boards, cues)
        slots = self.game["players"]["slot"][: self.game["player_count"]].tolist()
        self._indices = {slot: index for index, slot in enumerate(slots)}


def as_integers(records: Array) -> Array:
    """The same memory as rows of integers, which Python reads and writes far faster."""
    return records.view(np.int64).reshape(len(records), -1)
