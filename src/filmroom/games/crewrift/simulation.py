"""A game of Crewrift that can be stepped, copied, and started from a replay."""

import copy
import hashlib
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from filmroom._util.files import digest_of, read_bytes, write_atomically
from filmroom.errors import InputError
from filmroom.games.crewrift.briefing import (
    GAME_INFO_SETTINGS,
    Briefing,
    KnownSettings,
    known_settings,
)
from filmroom.games.crewrift.chat import line_to_send
from filmroom.games.crewrift.config import GameConfig, playable_config
from filmroom.games.crewrift.engines import NEWEST, EngineVersion
from filmroom.games.crewrift.kernel import live, state
from filmroom.games.crewrift.kernel.actions import ACTION, CHAT, JOIN, LEAVE
from filmroom.games.crewrift.kernel.inputs import DELAY_PERIOD
from filmroom.games.crewrift.kernel.state import (
    MAX_PLAYERS,
    NOBODY,
    ROLE_NAMES,
    Array,
    KernelRecord,
    snapshot_of,
)
from filmroom.games.crewrift.kernel.text import NAME_BYTES
from filmroom.games.crewrift.meeting_state import MeetingState, PrivilegedMeetingState
from filmroom.games.crewrift.policy.ship import navigation_of
from filmroom.games.crewrift.policy.views import Meeting, Screen, View
from filmroom.games.crewrift.recording import NO_ACTIONS, Recording
from filmroom.games.crewrift.replays.format import (
    MAX_TICKS,
    Chat,
    Drawing,
    Join,
    Leave,
    decode,
    encode,
)
from filmroom.games.crewrift.replays.recorder import Recorder
from filmroom.games.crewrift.replays.verification import Verification, verify
from filmroom.games.crewrift.results import results_of
from filmroom.games.crewrift.seat_views import SeatViews
from filmroom.games.crewrift.setup import Setup

VIEWER = state.layout("x y alive")
_ASKED_BITS = live.PHASE_CHANGED - 1
_STOPS = _ASKED_BITS | live.PHASE_CHANGED | live.ENDED


class Simulation:
    """A game of Crewrift, between two ticks. Make one with `start` or `from_replay`.

    Seats are known by slot. A seat holds the buttons that it was last given with `press`.

    Attributes:
        tick: How many ticks have been played.
        is_over: Whether the game's last tick has been played.
    """

    # What the engine also uses. Where it takes a slot, it may give a second player's number.
    phase: int  # one of the kernel's constants
    phase_changed: bool  # whether the latest tick began a new phase
    asked: int  # a bit for each player on the autopilot whose policy is due to be asked now
    meeting: MeetingState | None  # during the vote and its result
    unsent_lines: dict[int, str]  # by player, the latest that it had no right to send
    orders: Array  # by player, what the autopilot is to do

    def __init__(self, setup: Setup, engine: EngineVersion = NEWEST) -> None:
        self.setup, self.engine, self._navigation = setup, engine, navigation_of(setup.map)
        self.tick = self.asked = 0
        self.phase = state.LOBBY
        self.is_over = self.phase_changed = False
        self.meeting = None
        self._recording: Recording | None = None
        self._seconds: frozenset[int] = frozenset()
        self.unsent_lines = {}
        self._seed = setup.config.seed
        self._recorder = Recorder()
        self._indices: dict[int, int] = {}
        self._screen = Screen({}, partial(_shows_floor, self._navigation.boards))
        self._late_lines: dict[tuple[int, int], str] = {}  # by the tick they are due, and slot
        self._use_arrays(setup.new_game(), np.zeros(1, live.CONTROLS))
        self._controls["shows_arrows"] = setup.config.show_task_arrows or engine.is_privileged
        self._seats["is_privileged"] = self._seats["has_seen_arrows"] = engine.is_privileged
        self.players["faculties"][: live.SECOND] = live.PLAY | live.TALK | live.VOTE
        self._tell_settings()

    def _use_arrays(self, games: Array, controls: Array) -> None:
        self.games, self._controls = games, controls
        self.game, self._seats = games[0], controls[0]["seats"]
        self.orders, self._views = self._seats["order"], SeatViews(self._seats)
        self._queues, self._log = controls[0]["queues"], controls[0]["log"]
        self.players = controls[0]["players"]
        recorded = self._recording.inputs if self._recording else NO_ACTIONS
        self._arguments = (games, *self._navigation, controls, recorded)
        self._votes = self.game["votes"].data  # far quicker to read than an array

    @classmethod
    def start(cls, config: Mapping[str, Any], seed: int, engine: EngineVersion = NEWEST) -> Self:
        """A game under this config, with every seat in the lobby."""
        simulation = cls(Setup.of(playable_config(config, seed)), engine)
        slots = list(range(len(simulation.setup.slots)))
        if engine.seeded_joins:
            slots.sort(key=lambda slot: digest_of(["join", seed, slot]))
        for index, slot in enumerate(slots):
            simulation._change_roster(np.array([(0, JOIN, index, slot, slot)], ACTION))
        simulation._tell_settings()
        simulation.draw_chances(seed, engine.delay_ticks)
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
        return cls.following(verified, tick).run_to(tick)

    @classmethod
    def following(cls, verified: Verification, until: int) -> Self:
        """A game at tick 0 that goes as its replay did up to that tick, whatever seats do."""
        simulation = cls(verified.setup)
        simulation._recording = Recording.of(verified, until)
        simulation._controls["recorded_until"] = until
        simulation._use_arrays(simulation.games, simulation._controls)
        return simulation

    @classmethod
    def replaying(cls, verified: Verification) -> Iterator[Self]:
        """Steps one simulation through a replay, and yields it after each verified tick."""
        simulation = cls.following(verified, verified.last_tick)
        for _ in range(verified.last_tick):
            simulation.step()
            yield simulation

    def draw_chances(self, seed: int, delay_ticks: tuple[int, int]) -> None:
        """Draws each seat's delays from now on, and the order of lines that arrive together."""
        self._seed, (low, high) = seed, delay_ticks
        if high:
            # A hash gives the same draws in every release, which NumPy does not promise.
            noise = hashlib.shake_128(f"delay {seed}".encode()).digest(
                2 * DELAY_PERIOD * MAX_PLAYERS
            )
            draws = np.frombuffer(noise, "<u2").reshape(MAX_PLAYERS, DELAY_PERIOD)
            self._queues["delays"] = low + draws % (high - low + 1)

    def add_second(self, slot: int) -> int:
        """Gives a slot a second player, which has no faculty yet, and returns its number."""
        self._seconds |= {live.SECOND + slot}
        return live.SECOND + slot

    def hand_over(self, slot: int, faculties: int) -> None:
        """Gives a slot's second player these faculties, and its own player all the others."""
        self.players[live.SECOND + slot]["faculties"] = faculties
        self.players[slot]["faculties"] = (live.PLAY | live.TALK | live.VOTE) & ~faculties

    def copy(self) -> Self:
        """Returns an independent copy of the game as it stands."""
        twin = copy.copy(self)
        twin._use_arrays(snapshot_of(self.games), snapshot_of(self._controls))
        twin.meeting, twin._recorder = copy.copy(self.meeting), self._recorder.copy()
        twin.unsent_lines = dict(self.unsent_lines)
        twin._late_lines, twin._recording = dict(self._late_lines), copy.copy(self._recording)
        return twin

    def run_to(self, tick: int) -> Self:
        """Plays on to that tick, or to the end if that comes first, and returns the game."""
        while self.tick < tick and not self.is_over:
            self.advance(tick)
        return self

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
            if self._recording and self.tick < self._recording.until:
                stop = min(stop, self._apply_recorded(self._recording))
            if self.phase == state.VOTING:
                self._show_new_lines()
            answer, self.tick = live.advance(*self._arguments, stop)
            if answer & live.LOG_FULL:
                self._empty_log()
                if self.tick > MAX_TICKS:
                    raise InputError(f"The game ran past the limit of {MAX_TICKS:,} ticks.")
        if self._recording and self._recording.drawings:
            self._recorder.drawings += self._recording.take_drawings(self.tick)
        self.asked, self.is_over = answer & _ASKED_BITS, answer & live.ENDED != 0
        self.phase_changed = answer & live.PHASE_CHANGED != 0
        if self.phase_changed:
            self.phase = int(self.game["phase"])
            self._follow_meeting()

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
        if slot not in self._indices:
            self._index_of(slot)
        if self.phase == state.PLAYING:
            return self._views.view(slot, self.tick, self._screen)
        if self.meeting:
            is_timed = self.phase == state.VOTING and not self.game["grace_timer"]
            return self.meeting.view_of(self._votes, slot % live.SECOND, self.tick, is_timed)
        return None

    def briefing(self, slot: int) -> Briefing | None:
        """What a policy in that seat is told as play begins. None until it has."""
        if self.game["play_start_tick"] < 0:
            return None
        roles, colours, slot = self.roles, self.colours, slot % live.SECOND
        is_told = roles[slot] == "imposter" and self.setup.config.role_reveal_ticks > 0
        partners = (other for other in roles if is_told and roles[other] == "imposter")
        rules = self._settings.rules(len(colours))
        return Briefing(
            roles[slot], tuple(p for p in partners if p != slot), colours, rules, self.setup.map
        )

    @property
    def mistaken_settings(self) -> dict[str, tuple[int, int]]:
        """Each setting that policies get wrong, as the game hides it: theirs, and the true one."""
        pairs = zip(KnownSettings._fields, self._settings, self._true_settings, strict=True)
        return {name: (taken, true) for name, taken, true in pairs if taken != true}

    @property
    def roles(self) -> dict[int, str]:
        """Each slot's role."""
        by_index = self.game["players"]["role"].tolist()
        return {slot: ROLE_NAMES[by_index[at]] for slot, at in sorted(self._indices.items())}

    @property
    def ejected(self) -> int | None:
        """While the result of a vote is shown, who is voted out."""
        out = self.game["ejected"]
        return None if out == NOBODY else int(self.game["players"][out]["slot"])

    @property
    def winner(self) -> str | None:
        """The role that has won. None in a draw, and while the game goes on."""
        is_won = self.phase == state.GAME_OVER and not self.game["draw"]
        return ROLE_NAMES[self.game["winner"]] if is_won else None

    def press(self, slot: int, keys: int) -> None:
        """Sets the buttons that a seat holds from the next tick on.

        `keys` adds up those of Sprite v1: up 1, down 2, left 4, right 8, A 32 and B 64.
        """
        self._index_of(slot)
        live.send_keys(self.games, self._controls, slot, keys & 0x7F)

    def say(self, slot: int, text: str | bytes) -> None:
        """Sends a line of chat, which the game may reject."""
        self._index_of(slot)
        is_recorded = self._recording is not None and self.tick < self._recording.until
        if is_recorded or not self.players[slot]["faculties"] & live.TALK:
            self.unsent_lines[slot] = line_to_send(text)
            return
        line, slot = line_to_send(text), slot % live.SECOND
        if line and self.meeting and self.phase == state.VOTING:
            self.meeting.note_sent(slot, self.tick)
        due = live.chat_due(self._controls, slot, self.tick)
        if due > self.tick or not self.engine.is_privileged:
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
        self._empty_log()
        return encode(self._recorder.replay(self.setup.config))

    def save(self, path: Path | str) -> None:
        """Writes the replay of the game so far, which `from_replay` and `replay-open` can read."""
        write_atomically(Path(path), self.replay())

    def _empty_log(self) -> None:
        if self._recording:
            applied = int(self._controls[0]["inputs_applied"])
            self._recorder.inputs.append(self._recording.take_inputs(applied))
        self._recorder.empty_log(self._log)

    def _index_of(self, slot: int) -> int:
        own = slot - live.SECOND if slot in self._seconds else slot
        if (index := self._indices.get(own)) is None:
            raise InputError(f"Nobody is in slot {slot} at tick {self.tick}.")
        return index

    def _tell_settings(self) -> None:
        """Works out what the players in the lobby will take the settings to be."""
        config, players = self.setup.config, len(self._indices)
        self._settings = self._true_settings = settings = _settings_of(config, players)
        is_shown = config.start_wait_ticks > 0 and config.game_info_ticks > 0
        if not self.engine.is_privileged:
            shown = {name: getattr(settings, name) for name in GAME_INFO_SETTINGS if is_shown}
            tasks = (players - settings.imposters) * settings.tasks_per_player
            self._settings = known_settings(shown, players, tasks)
        self._settings.tell(self._seats, is_shown)

    def _follow_meeting(self) -> None:
        if self.phase == state.VOTING:
            kind = PrivilegedMeetingState if self.engine.is_privileged else MeetingState
            self.meeting = kind(self.game, self.colours, self._settings)
        elif self.phase == state.VOTE_RESULT and self.meeting:
            self.meeting.close(self.tick)
        else:
            self.meeting = None

    def _show_new_lines(self) -> None:
        if self.meeting and self.meeting.show_new_lines(self.tick + 1):
            self.orders["next_ask"] = self.tick + 1

    def _arrival(self, line: tuple[int, int]) -> tuple[int, int | str]:
        """The league takes the lines of one tick in no fixed order."""
        due, slot = line
        return due, slot if self.engine.is_privileged else digest_of(["chat", self._seed, *line])

    def _deliver_lines(self) -> int:
        """Sends the delayed chat lines that are due, and returns the tick of the next one."""
        for due, slot in sorted(self._late_lines, key=self._arrival):
            if due > self.tick:
                return due
            self._offer_line(self._indices[slot], self._late_lines.pop((due, slot)))
        return MAX_TICKS + 1

    def _offer_line(self, index: int, text: str) -> None:
        slot = next((slot for slot, at in self._indices.items() if at == index), NOBODY)
        voting = self.meeting if self.phase == state.VOTING else None
        if text and voting and voting.accepts(slot, self.tick):
            voting.add_line(self.tick, slot, text)
            if self.engine.is_privileged:
                self.orders["next_ask"] = self.tick + 1
        action = (self.tick, CHAT, index, len(self._recorder.chats), bool(text))
        live.apply_now(self.games, self._navigation.boards, np.array([action], ACTION))
        self._recorder.chats.append(Chat(self.tick, index, text))

    def _apply_recorded(self, recording: Recording) -> int:
        """Applies what is due but for the buttons, and returns the tick at which more is."""
        players = len(self._indices)
        while recording.next_stop == self.tick:
            [(_, kind, index, line, _)] = (action := recording.take_action()).tolist()
            if kind == CHAT:
                self._offer_line(index, recording.chats[line].text)
            else:
                self._change_roster(action)
        if self.phase == state.LOBBY and len(self._indices) != players:
            self._tell_settings()
        return recording.next_stop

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
        if kind == JOIN and self.setup.config.show_player_labels:
            name = (self.setup.names[account] or "?").encode()[:NAME_BYTES].decode(errors="replace")
            self._screen = self._screen._replace(names={**self._screen.names, slots[-1]: name})


def _settings_of(config: GameConfig, players: int) -> KnownSettings:
    keys = {name: getattr(config, name) for name in KnownSettings._fields if name != "imposters"}
    return KnownSettings(imposters=config.imposters_among(players), **keys)


def _shows_floor(boards: Array, view: View, x: int, y: int) -> bool:
    return live.shows_floor(boards, np.array([(*view.position, view.alive)], VIEWER), x, y)
