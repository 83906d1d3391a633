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
from filmroom.games.crewrift.kernel import live, state
from filmroom.games.crewrift.kernel.actions import ACTION, CHAT, INPUT, JOIN, LEAVE
from filmroom.games.crewrift.kernel.autopilot import STAND
from filmroom.games.crewrift.kernel.inputs import DELAY_PERIOD
from filmroom.games.crewrift.kernel.state import MAX_PLAYERS, Array, KernelRecord, snapshot_of
from filmroom.games.crewrift.meeting import MeetingState
from filmroom.games.crewrift.policy.ship import navigation_of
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
_STOPS = _SLOT_BITS | live.PHASE_CHANGED | live.ENDED


class Simulation:
    """One game, between two ticks. Seats are known by slot. Make one with `start` or `from_replay`.

    A seat's buttons come from `press`, or from the autopilot if its order has `on_autopilot` set.

    Attributes:
        tick: How many ticks have been played.
        phase: The phase that the game is in, as one of the kernel's constants.
        is_over: Whether the game's last tick has been played.
        phase_changed: Whether the latest tick began a new phase.
        asked: A bit for each autopilot slot whose policy is due to be asked now.
        meeting: The meeting, during the vote and its result.
        games: The kernel's state, as an array of one record. `game` is that record.
        orders: By slot, what the autopilot is to do.
    """

    def __init__(self, setup: Setup) -> None:
        self.setup, self._navigation = setup, navigation_of(setup.map)
        self.tick = self.asked = 0
        self.phase = state.LOBBY
        self._tasks_each = setup.config.tasks_per_player
        self._button_calls = setup.config.button_calls
        self.is_over = self.phase_changed = False
        self.meeting: MeetingState | None = None
        self._recorder = Recorder()
        self._indices: dict[int, int] = {}
        self._tasks: dict[int, tuple[int, ...]] = {}
        self._late_lines: dict[tuple[int, int], str] = {}  # by the tick they are due, and slot
        self._use_arrays(setup.new_game(), np.zeros(1, live.CONTROLS))

    def _use_arrays(self, games: Array, controls: Array) -> None:
        self.games, self._controls = games, controls
        self.game, self.orders = games[0], controls[0]["orders"]
        self._queues, self._log = controls[0]["queues"], controls[0]["log"]
        self._arguments = (games, *self._navigation, controls)
        # These are read on every decision, and a memoryview is far quicker to read than an array.
        self._senses = [row.data for row in as_integers(controls[0]["senses"])]
        self._intents, self._done = self.orders["intent"].data, self.game["done"].data
        self._tasks_done = self.game["players"]["tasks_done"].data
        self._votes = self.game["votes"].data

    @classmethod
    def start(cls, config: Mapping[str, Any], seed: int, engine: EngineVersion = NEWEST) -> Self:
        """A game under this config, with every seat in the lobby."""
        simulation = cls(Setup.of(playable_config(config, seed)))
        slots = list(range(len(simulation.setup.slots)))
        if engine.seeded_joins:
            slots.sort(key=lambda slot: digest_of(["join", seed, slot]))
        for index, slot in enumerate(slots):
            simulation._change_roster(np.array([(0, JOIN, index, slot, slot)], ACTION))
        low, high = engine.delay_ticks
        if high:
            # A hash gives the same draws in every release, which NumPy does not promise.
            noise = hashlib.shake_128(f"delay {seed}".encode()).digest(
                2 * DELAY_PERIOD * MAX_PLAYERS
            )
            draws = np.frombuffer(noise, "<u2").reshape(MAX_PLAYERS, DELAY_PERIOD)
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
        """Steps one simulation through a replay, and yields it after each verified tick."""
        simulation, actions, replay = cls(verified.setup), verified.actions, verified.replay
        starts = np.searchsorted(actions["tick"], np.arange(verified.last_tick + 1)).tolist()
        drawings = list(reversed(replay.drawings))
        for tick in range(verified.last_tick):
            due = actions[starts[tick] : starts[tick + 1]]
            if len(due):
                simulation._apply_actions(due, replay.chats)
            while drawings and drawings[-1].tick <= tick:
                simulation._recorder.drawings.append(drawings.pop())
            simulation.step()
            yield simulation

    def copy(self) -> Self:
        """Returns an independent copy of the game as it stands."""
        twin = copy.copy(self)
        twin._use_arrays(snapshot_of(self.games), snapshot_of(self._controls))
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
        while not answer & _STOPS and self.tick < until:
            stop = min(until, self._deliver_lines()) if self._late_lines else until
            answer, self.tick = live.advance(*self._arguments, stop)
            if answer & live.LOG_FULL:
                self._recorder.empty_log(self._log)
                if self.tick > MAX_TICKS:
                    raise InputError(f"The game ran past the limit of {MAX_TICKS:,} ticks.")
        self.asked, self.is_over = answer & _SLOT_BITS, answer & live.ENDED != 0
        self.phase_changed = answer & live.PHASE_CHANGED != 0
        if self.phase_changed:
            self.phase = int(self.game["phase"])
            if self.phase != state.VOTE_RESULT:
                voting = self.phase == state.VOTING
                self.meeting = MeetingState(self.game, self.colours) if voting else None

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
        if (index := self._indices.get(slot)) is None:
            raise self._empty_slot_error(slot)
        if self.meeting:
            return self.meeting.view(self._votes, slot, self.tick)
        if self.phase != state.PLAYING:
            return None
        tasks = self._tasks.get(slot)
        if tasks is None or (tasks and self._tasks_done[index] + len(tasks) > self._tasks_each):
            tasks = self._tasks[slot] = self._unfinished(index, tasks)
        senses, idle = self._senses[slot].tobytes(), self._intents[slot] == STAND
        return View(self.tick, senses, tasks, self._button_calls, idle)

    def press(self, slot: int, keys: int) -> None:
        """Sets the buttons that a seat holds, from the next tick on unless inputs are delayed."""
        self._index_of(slot)
        live.send_keys(self._controls, slot, self.tick, keys & 0x7F)

    def say(self, slot: int, text: str | bytes) -> None:
        """Sends a line of chat, which the game may reject."""
        self._index_of(slot)
        sent = text.encode(errors="replace") if isinstance(text, str) else text
        line = clean_chat(sent).strip()
        if (due := live.chat_due(self._controls, slot, self.tick)) > self.tick:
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
        self._recorder.empty_log(self._log)
        return encode(self._recorder.replay(self.setup.config))

    def _index_of(self, slot: int) -> int:
        if (index := self._indices.get(slot)) is None:
            raise self._empty_slot_error(slot)
        return index

    def _empty_slot_error(self, slot: int) -> InputError:
        return InputError(f"Nobody is in slot {slot} at tick {self.tick}.")

    def _unfinished(self, index: int, tasks: Sequence[int] | None) -> tuple[int, ...]:
        """Returns those of a player's `tasks` that are not done. None stands for all of them."""
        if tasks is None:
            player = self.game["players"][index]
            tasks = sorted(player["assigned"][: player["assigned_count"]].tolist())
        return tuple([task for task in tasks if not self._done[task] >> index & 1])

    def _deliver_lines(self) -> int:
        """Sends the delayed chat lines that are due, and returns the tick of the next one."""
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
        action = (self.tick, CHAT, index, len(self._recorder.chats), bool(text))
        live.apply_now(self.games, self._navigation.boards, np.array([action], ACTION))
        self._recorder.chats.append(Chat(self.tick, index, text))

    def _apply_actions(self, actions: Array, chats: Sequence[Chat]) -> None:
        """Applies one tick's actions of a replay, which are in the order of their kinds."""
        first_input, first_chat = np.searchsorted(actions["kind"], (INPUT, CHAT)).tolist()
        for place in range(first_input):
            self._change_roster(actions[place : place + 1])
        live.apply_now(
            self.games, self._navigation.boards, inputs := actions[first_input:first_chat]
        )
        self._recorder.inputs.append(inputs.tobytes())
        self._queues["held"][list(self._indices)] = self.game["keys"][: len(self._indices)]
        for _, _, index, line, _ in actions[first_chat:].tolist():
            self._offer_line(index, chats[line].text)

    def _change_roster(self, actions: Array) -> None:
        """Applies one join, leave or change of connection."""
        _, kind, index, account, slot = actions[0].tolist()
        if kind == JOIN:
            self._recorder.joins.append(Join(self.tick, index, self.setup.names[account], slot))
        elif kind == LEAVE:
            self._recorder.leaves.append(Leave(self.tick, index))
            if self.meeting:
                self.meeting.remove_player(list(self._indices)[index])
        live.apply_now(self.games, self._navigation.boards, actions)
        slots = self.game["players"]["slot"][: self.game["player_count"]].tolist()
        self._indices = {slot: index for index, slot in enumerate(slots)}


def as_integers(records: Array) -> Array:
    """Returns the same memory as one row of integers for each record."""
    return records.view(np.int64).reshape(len(records), -1)
