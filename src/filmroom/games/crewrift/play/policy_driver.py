"""Calling a built-in policy, and giving its intents to the autopilot, in the engine or a client."""

import struct
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Protocol

from filmroom.games.crewrift.briefing import Briefing
from filmroom.games.crewrift.kernel import autopilot, state
from filmroom.games.crewrift.kernel.state import MAX_PLAYERS, PHASE_NAMES, Array
from filmroom.games.crewrift.play import orders
from filmroom.games.crewrift.policy import intents
from filmroom.games.crewrift.policy.base import Policy
from filmroom.games.crewrift.policy.ship import Point, Ship
from filmroom.games.crewrift.policy.tracer import Journal, Tracer
from filmroom.games.crewrift.policy.views import Meeting, View
from filmroom.games.crewrift.seat_views import as_integers

if TYPE_CHECKING:
    from filmroom.plugin.engine import PolicyCaller

_INTENT, _TARGET, _NEXT_ASK, _THINK_EVERY, _PARTNERS, _ON_AUTOPILOT = map(
    (autopilot.ORDER.names or ()).index,
    ("intent", "target", "next_ask", "think_every", "partners", "on_autopilot"),
)
_write_order = struct.Struct("6q").pack_into
_NOWHERE = (None, None, None)
_OUTCOMES = {"crew": "crew_wins", "imposter": "imps_win", None: "draw"}


class SeatedGame(Protocol):
    """A game as one seat needs it. `Simulation` is one, and documents the members."""

    tick: int
    phase: int
    orders: Array

    @property
    def ejected(self) -> int | None: ...
    @property
    def winner(self) -> str | None: ...
    @property
    def roles(self) -> Mapping[int, str]: ...
    def briefing(self, slot: int) -> Briefing | None: ...
    def view(self, slot: int) -> View | Meeting | None: ...
    def press(self, slot: int, keys: int) -> None: ...
    def say(self, slot: int, text: str) -> None: ...


class PolicyDriver:
    """A `Seat`. All of the policy's code, and `make_policy`, runs through `caller`.

    `caller_key` is what `caller` knows it by, if that is not its number in the game.
    """

    every_tick = False

    def __init__(
        self,
        number: int,
        journal: Journal,
        caller: "PolicyCaller",
        make_policy: Callable[[], Policy],
        caller_key: int | None = None,
    ) -> None:
        self.number, self.slot, self.journal = number, number % MAX_PLAYERS, journal
        self._key = number if caller_key is None else caller_key
        self._caller, self._make_policy = caller, make_policy
        self.intent: object = None
        self._mode, self._phase = "idle", "unknown"
        self._bodies: dict[int, Point] = {}
        self._lines_heard = 0
        self._started = False

    def sit_down(self, game: SeatedGame) -> None:
        self._game = game
        self._order = as_integers(game.orders)[self.number].data
        self._order[_ON_AUTOPILOT] = 1
        self._call(self._load)
        self._start_if_briefed()

    def see(self) -> None:
        game, facts = self._game, {}
        if game.phase == state.GAME_OVER:
            facts["game_over"] = {"outcome": _OUTCOMES[game.winner]}
        self._call(self._enter_phase, game.tick, PHASE_NAMES[game.phase], facts)
        if not self._started:
            self._start_if_briefed()
        elif game.phase == state.VOTE_RESULT and (meeting := game.view(self.number)):
            self._call(self._after_meeting, meeting, game.ejected)
        elif game.phase == state.GAME_OVER:
            self._call(self._after_game, game.winner, game.roles)
        self.journal.episode |= facts.get("game_over", {})

    def act(self) -> None:
        key, caller = self._key, self._caller
        view = self._game.view(self.number)
        if type(view) is not Meeting:
            # This is `_call`, written out because it runs over a thousand times a game.
            caller.call(key, self._play, view)
            if key in caller.faults:
                self._stop_playing()
        elif (text := self._call(self._meet, view)) is not None:
            self._game.say(self.number, text)

    def go_live(self) -> None:
        """For a policy that has only watched until now: has it choose afresh, but for its vote."""
        if self._order[_INTENT] != autopilot.VOTE:
            self._order[_INTENT], self.intent = autopilot.STAND, None
        self._order[_NEXT_ASK] = self._game.tick
        if self._game.phase == state.PLAYING:
            self.act()  # now, or a task in progress would be dropped

    def _call(self, action: Callable[..., Any], *arguments: Any) -> Any:
        answer = self._caller.call(self._key, action, *arguments)
        if self._key in self._caller.faults:
            self._stop_playing()
        return answer

    def _stop_playing(self) -> None:
        # A replay cannot record a disconnect, so the seat stays and presses nothing.
        self._order[_ON_AUTOPILOT] = 0
        self._game.press(self.number, 0)

    def _start_if_briefed(self) -> None:
        if briefing := self._game.briefing(self.slot):
            self._started = True
            self._call(self._start, briefing)
            self._order[_NEXT_ASK] += self._order[_THINK_EVERY]

    def _load(self) -> None:
        self.policy = self._make_policy()

    def _start(self, briefing: Briefing) -> None:
        """Tells the policy who it is."""
        role, partners, self._colours, rules, self._map = briefing
        self._ship, self._rules, self._is_imposter = Ship(self._map), rules, role == "imposter"
        self._order[_PARTNERS] = sum(1 << partner for partner in partners)
        policy = self.policy
        policy.slot, policy.role, policy.partners = self.slot, role, partners
        policy.colours, policy.ship, policy.rules = self._colours, self._ship, rules
        policy.trace = Tracer(self.journal)
        traced_role = "imposter" if self._is_imposter else "crewmate"
        self.journal.episode = {
            "slot": self.slot,
            "role": traced_role,
            "color": self._colours[self.slot],
        }
        self.journal.event("domain.role_resolved", {"role": traced_role})
        policy.start()
        self._order[_THINK_EVERY] = max(orders.checked_amount(policy.think_every), 1)

    def _enter_phase(self, tick: int, phase: str, facts: dict[str, Any]) -> None:
        """Notes a change of phase in the trace. `facts` are further events and their data."""
        self.journal.begin(tick)
        self.journal.event("domain.phase_change", {"from": self._phase, "to": phase})
        for name, data in facts.items():
            self.journal.event(f"domain.{name}", data)
        self._phase, self.intent, self._bodies, self._lines_heard = phase, None, {}, 0
        if phase != "Playing":  # in play, the first decision follows on this same tick
            self._record(None)

    def _play(self, view: View) -> None:
        """Asks what to do in play."""
        tick, idle, journal, policy = view.tick, view.idle, self.journal, self.policy
        if view.bodies:
            self._bodies.update(view.bodies)
        journal.begin(tick)
        intent = policy.play(view)
        if intent is not None and (idle or intent != self.intent):
            facts = (self._ship, self._rules, self._is_imposter, self._bodies)
            _write_order(self._order, 0, *orders.play_order(intent, view, *facts))
            self._adopt(tick, intent)
        if journal.traced or policy.mode is not self._mode:
            self._record(view)

    def _meet(self, meeting: Meeting) -> str | None:
        """Asks what to do in a meeting. Returns what the policy says, if anything."""
        self.journal.begin(meeting.tick)
        for line in meeting.chat[self._lines_heard :]:
            heard = {"speaker_color": self._colours[line.speaker], "text": line.text}
            self.journal.event("domain.chat_received", heard)
        self._lines_heard = len(meeting.chat)
        text = None
        match intent := self.policy.meet(meeting):
            case intents.Vote(slot):
                self._vote(slot, meeting)
            case intents.Say(words):
                text = str(words)
            case intents.Accuse(slot, reason):
                text = f"{self._colours[orders.checked_id(slot, self._colours, 'slot')]} {reason}"
            case intents.Wait() | None:
                pass
            case _:
                kind = type(intent).__name__
                raise TypeError(f"meet() returned a {kind}, which is no intent for a meeting")
        if text is not None:
            self.journal.event("domain.chat_sent", {"text": text})
        self._adopt(meeting.tick, intent)
        self._record(None)
        return text

    def _after_meeting(self, meeting: Meeting, ejected: int | None) -> None:
        self.policy.after_meeting(meeting, ejected)

    def _after_game(self, winner: str | None, roles: Mapping[int, str]) -> None:
        self.policy.after_game(winner, roles)

    def _vote(self, slot: int | None, meeting: Meeting) -> None:
        if self._order[_INTENT] == autopilot.VOTE:
            return
        if slot is not None and slot not in meeting.living:
            raise ValueError(f"cannot vote for {slot!r}: the living are {meeting.living}")
        self._order[_INTENT] = autopilot.VOTE
        self._order[_TARGET] = state.SKIP if slot is None else int(slot)
        target = "skip" if slot is None else self._colours[slot]
        self.journal.event("domain.meeting_vote_selected", {"target": target})

    def _adopt(self, tick: int, intent: object) -> None:
        self.intent = intent
        if isinstance(intent, intents.Wait):
            self._order[_NEXT_ASK] = tick + orders.checked_amount(intent.ticks)

    def _record(self, view: View | None) -> None:
        if (mode := str(self.policy.mode)) != self._mode:
            self.journal.event("mode_entered", {"mode": mode, "old_mode": self._mode})
        self._mode = mode
        if not self.journal.traced:
            return
        place: tuple[int | None, ...] = _NOWHERE
        seen = []
        if view is not None:
            room = int(self._map.room_ids[view.position[::-1]])
            place = (*view.position, room if room >= 0 else None)
            seen = ([(self.slot, view.position)] if view.alive else []) + [
                p[:2] for p in view.players
            ]
        visible = [{"c": self._colours[slot], "x": x, "y": y} for slot, (x, y) in sorted(seen)]
        intent = orders.TRACE_NAMES.get(type(self.intent), "idle")
        self.journal.position(place, mode, intent, self._phase, visible)
