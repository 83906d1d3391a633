"""A game as one seat follows it on the wire."""

import math
import re
from functools import partial

import numpy as np

from filmroom.games.crewrift.briefing import Briefing, KnownSettings, known_settings
from filmroom.games.crewrift.chat import line_to_send
from filmroom.games.crewrift.client.opening import map_of
from filmroom.games.crewrift.client.roster import Roster
from filmroom.games.crewrift.client.scene import Scene
from filmroom.games.crewrift.client.screens import (
    Ballots,
    ballots_of,
    fill_play,
    fill_vote,
    game_info_of,
    phase_of,
    timer_columns,
)
from filmroom.games.crewrift.kernel import state
from filmroom.games.crewrift.kernel.attributes import with_attributes
from filmroom.games.crewrift.kernel.seat import SEAT, choose_keys_of_one, observe_one
from filmroom.games.crewrift.kernel.sight import is_in_window
from filmroom.games.crewrift.kernel.state import (
    HEIGHT,
    MAX_PLAYERS,
    NOBODY,
    TIMER_COLUMNS,
    WIDTH,
    Array,
)
from filmroom.games.crewrift.maps.model import GameMap
from filmroom.games.crewrift.meeting import SeenMeeting
from filmroom.games.crewrift.policy.ship import navigation_of
from filmroom.games.crewrift.policy.views import Meeting, Screen, View
from filmroom.games.crewrift.seat_views import SeatViews
from filmroom.games.crewrift.sprite import ids

_WINNERS = {"CREW WINS": "crew", "IMPS WIN": "imposter"}
_ICON_ROWS = {state.LOBBY: ids.LOBBY_OBJECTS, state.ROLE_REVEAL: ids.REVEAL_OBJECTS}
_TABLE_PIXELS, _USUAL_PLAYERS = 30, 8
_NO_SHADOW = np.zeros((ids.SCREEN_SIZE, ids.SCREEN_SIZE), np.uint8)


class ClientGame:
    """A `SeatedGame` that is made of frames. It answers only for its own slot.

    Attributes:
        phase_changed: Whether the latest frame began a new phase.
        is_asked: Whether the policy has been due to be asked on any frame since `answer`.
    """

    def __init__(self, slot: int) -> None:
        self.slot, self.tick, self.phase = slot, 0, state.LOBBY
        self.phase_changed = self.is_asked = False
        self.ejected: int | None = None
        self.winner: str | None = None
        self.roles: dict[int, str] = {}
        self._scene = Scene()
        self._roster = Roster(self._scene)
        seats = np.zeros(MAX_PLAYERS, SEAT)
        self.orders, self._views = seats["order"], SeatViews(seats)
        self._seats = seats[slot : slot + 1]
        [self._seat] = with_attributes(self._seats)
        self._map: GameMap | None = None
        self._game_info: dict[str, int] = {}
        self._icons: dict[int, list[int]] = {}
        self._role: str | None = None
        self._settings = KnownSettings()
        self._briefing: Briefing | None = None
        self._names: dict[int, str] = {}
        self._shadow, self._packed_shadow = _NO_SHADOW.copy(), b""
        self._call: tuple[int, int | None] = NOBODY, None
        self._meeting: SeenMeeting | None = None
        self._ballots = Ballots((), (), {}, state.SKIP, [])
        self._columns: int | None = None
        self._line = ""
        self._sent_keys: int | None = None

    def read(self, frame: bytes) -> None:
        """Takes in the next frame."""
        scene, seen = self._scene, self._seat.frame
        scene.apply(frame)
        self.phase_changed = False
        if self._map is None and ids.WALK_MASK in scene.sprites:
            self._map = map_of(scene)
            self._navigation = navigation_of(self._map)
        marker, phase = re.fullmatch(r"tick (\d+)", scene.label(ids.TICK_MARKER)), phase_of(scene)
        # The last frame may come twice, and a socket with no seat is shown no phase.
        if not marker or int(marker[1]) == self.tick or phase is None or self._map is None:
            return
        self.tick, self.phase_changed, self.phase = int(marker[1]), phase != self.phase, phase
        seen.tick, seen.phase, seen.slot = self.tick, phase, self.slot
        if phase == state.PLAYING:
            self._read_play()
        elif phase == state.VOTING:
            self._read_vote()
        else:
            self._read_screen()
        is_due = observe_one(self._seats, *self._navigation[:2], self._shadow)
        self.is_asked = is_due or (self.is_asked and not self.phase_changed)

    def answer(self) -> bytes:
        """Returns the chat and the buttons that follow from the policy's orders, if any."""
        message, self.is_asked = b"", False
        if self._line:
            text, self._line = self._line.encode(), ""
            message += bytes([ids.CHAT]) + len(text).to_bytes(2, "little") + text
        keys = choose_keys_of_one(self._seats, *self._navigation) if self._map else 0
        if keys != self._sent_keys:
            message += bytes([ids.BUTTONS, keys])
        self._sent_keys = self._seat.order.held = keys
        return message

    def reconnect(self) -> None:
        """A new socket holds no buttons, and what was on its way on the old one is lost."""
        self._sent_keys = None
        self._seat.order.held = self._seat.taps.is_cursor_moving = 0

    def briefing(self, slot: int) -> Briefing | None:
        return self._briefing

    def view(self, slot: int) -> View | Meeting | None:
        if self.phase == state.PLAYING:
            assert self._map
            screen = Screen(dict(self._names), partial(_shows, self._map, self._shadow.copy()))
            return self._views.view(self.slot, self.tick, screen)
        if self._meeting:
            return self._meeting.view(self.slot, self.tick, self._ballots.votes, self._columns)
        return None

    def press(self, slot: int, keys: int) -> None:
        """Does nothing: a seat that has left the autopilot presses no buttons."""

    def say(self, slot: int, text: str) -> None:
        self._line = line_to_send(text)
        if self._line and self._meeting and self.phase == state.VOTING:
            self._meeting.note_sent(self.slot, self.tick)

    def _read_screen(self) -> None:
        scene, slot_of = self._scene, self._roster.slot_of
        if self.phase != state.VOTE_RESULT:
            self._meeting = None
        if self.phase in _ICON_ROWS:
            self._icons[self.phase] = [icon.sprite for icon in scene.row(_ICON_ROWS[self.phase])]
        if self.phase == state.ROLE_REVEAL:
            self._role = "imposter" if scene.texts() == ["IMPS"] else "crew"
        elif self.phase == state.GAME_INFO:
            self._game_info = game_info_of(scene)
        elif self.phase == state.MEETING_CALL:
            self._read_call()
        elif self.phase == state.VOTE_RESULT:
            out, self._columns = scene.objects.get(ids.EJECTED_OBJECT), None
            self.ejected = slot_of(out.sprite) if out else None
        elif self.phase == state.GAME_OVER:
            headline, *roles = scene.texts()
            slots = (slot_of(icon.sprite) for icon in scene.row(ids.GAME_OVER_OBJECTS))
            self.winner = _WINNERS.get(headline)
            self.roles = {
                slot: "imposter" if role == "IMP" else "crew"
                for slot, role in sorted(zip(slots, roles, strict=False))
            }

    def _read_call(self) -> None:
        objects, slot_of, seen = self._scene.objects, self._roster.slot_of, self._seat.frame
        caller, cause = objects.get(ids.CALLER_OBJECT), objects[ids.CAUSE_OBJECT].sprite
        seen.was_report = cause != ids.MEETING_BUTTON
        self._call = (
            slot_of(caller.sprite) if caller else NOBODY,
            slot_of(cause) if seen.was_report else None,
        )
        if self.phase_changed and self._call == (self.slot, None):
            seen.button_uses += 1

    def _read_vote(self) -> None:
        seen, (caller, body) = self._seat.frame, self._call
        self._ballots = ballots = ballots_of(self._scene, self._roster)
        fill_vote(seen, ballots)
        self._columns = None if seen.everyone_voted else timer_columns(self._scene)
        if self._meeting is None:
            self._call = NOBODY, None
            self._meeting = self._open_meeting(caller, body)
            order = ballots.order
            seen.had_last_turn = caller in order and order.index(self.slot) <= order.index(caller)
        elif self._columns == TIMER_COLUMNS:  # an empty bar has one colour too
            self._columns = 0
        self._meeting.order, self._meeting.living = ballots.order, ballots.living
        if self._meeting.see_chat(self.tick, ballots.chat):
            self._seat.order.next_ask = self.tick

    def _open_meeting(self, caller: int, body: int | None) -> SeenMeeting:
        # The bar is full on the vote's first frame, which a client that was away has missed.
        gone = TIMER_COLUMNS - (self._columns or TIMER_COLUMNS)
        opened = self.tick - gone * self._settings.vote_timer_ticks // TIMER_COLUMNS
        icons = [cell.sprite for cell in self._scene.row(ids.BALLOT_OBJECTS)]
        return SeenMeeting(opened, caller, body, self._roster.colours(icons), self._settings)

    def _read_play(self) -> None:
        scene, seen, self._meeting = self._scene, self._seat.frame, None
        fill_play(seen, scene, self._roster, self._names)
        if self._briefing is None:
            self._brief()
        if not seen.alive:
            self._shadow[:], self._packed_shadow = _NO_SHADOW, b""
        elif (shadow := scene.sprites[ids.SHADOW]).packed is not self._packed_shadow:
            self._shadow[:], self._packed_shadow = shadow.pixels()[:, :, 3], shadow.packed

    def _brief(self) -> None:
        assert self._map
        seen, roster = self._seat.frame, self._roster
        role = self._role or ("imposter" if ids.KILL_BAR_OBJECT in self._scene.objects else "crew")
        seen.is_imposter = role == "imposter"
        shown = self._icons.get(state.ROLE_REVEAL, []) if seen.is_imposter else []
        partners = tuple(sorted({*map(roster.slot_of, shown)} - {self.slot}))
        icons = [icon for row in self._icons.values() for icon in row]
        # Play begins with everyone in view at the table. A client that starts later must guess.
        is_at_table = math.dist((seen.x, seen.y), self._map.home) < _TABLE_PIXELS
        colours = roster.colours(icons, 1 if icons or is_at_table else _USUAL_PLAYERS)
        self._settings = known_settings(self._game_info, len(colours), seen.team_tasks_left)
        self._settings.tell(self._seats, is_shown=bool(self._game_info))
        rules = self._settings.rules(len(colours))
        self._briefing = Briefing(role, partners, colours, rules, self._map)


def _shows(game_map: GameMap, shadow: Array, view: View, x: int, y: int) -> bool:
    dx, dy, half = x - view.position[0], y - view.position[1], ids.SCREEN_SIZE // 2
    is_floor = 0 <= x < WIDTH and 0 <= y < HEIGHT and game_map.walk[y, x]
    return bool(is_floor and is_in_window(dx, dy) and not shadow[dy + half, dx + half])
