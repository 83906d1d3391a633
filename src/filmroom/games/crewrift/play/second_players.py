"""The engine's own second players, which take over a seat: for one action, or knowing the truth."""

import math
from collections import Counter

from filmroom.games.crewrift.kernel import autopilot, live, state
from filmroom.games.crewrift.play import orders
from filmroom.games.crewrift.play.actions import LONGEST_CHASE_TICKS, Action
from filmroom.games.crewrift.policy import intents
from filmroom.games.crewrift.policy.ship import Ship
from filmroom.games.crewrift.policy.views import Meeting, View
from filmroom.games.crewrift.seat_views import as_integers
from filmroom.games.crewrift.simulation import Simulation

_HOLD_TICKS, _LONGEST_WALK_TICKS, _LISTEN_TICKS = 120, 1200, 120
_NEVER = 2**40


class _SecondPlayer:
    """A `Seat` on the autopilot."""

    every_tick = False

    def __init__(self, slot: int) -> None:
        self.slot, self.number = slot, live.SECOND + slot

    def sit_down(self, game: Simulation) -> None:
        self._game, self._order = game, game.orders[self.number]
        self._order["on_autopilot"], self._order["think_every"] = 1, _NEVER

    def _vote(self, target: int | None) -> None:
        self._order["intent"] = autopilot.VOTE
        self._order["target"] = state.SKIP if target is None else target


class TruthfulVoter(_SecondPlayer):
    """Votes for an imposter: the first that draws a vote, or after a while the lowest slot."""

    def see(self) -> None:
        """Does nothing, as it needs no evidence."""

    def act(self) -> None:
        meeting, roles = self._game.view(self.number), self._game.roles
        if not isinstance(meeting, Meeting) or self._order["intent"] == autopilot.VOTE:
            return
        votes = Counter(meeting.votes.values())
        imposters = [slot for slot in meeting.living if roles[slot] == "imposter"]
        target = max(imposters, key=lambda slot: votes[slot], default=None)
        wait = min(_LISTEN_TICKS - meeting.ticks_open, meeting.ticks_left - _LISTEN_TICKS)
        if wait <= 0 or (target is not None and votes[target]):
            self._vote(target)
        else:
            self._order["next_ask"] = meeting.tick + wait


class ForcedAction(_SecondPlayer):
    """Has a seat take one action, and then hands it back to its own player.

    Attributes:
        was_done: Whether the action came about. A victim can get away, for example.
    """

    def __init__(self, slot: int, action: Action, delay_ticks: int) -> None:
        super().__init__(slot)
        self._action, self._delay_ticks = action, delay_ticks
        self._is_under_way = self.was_done = False
        self._due_at = _NEVER

    def begin(self) -> None:
        game, verb = self._game, self._action.verb
        self._is_under_way, self.was_done = True, verb == "hold"
        self._kills = game.results()["kills"][self.slot]
        if isinstance(view := game.view(self.number), View):
            self._begin_in_play(view)
            return
        game.hand_over(self.slot, live.VOTE if verb == "vote" else live.TALK)
        # A move of the cursor by its own player may still be on its way.
        self._come_back_in(self._delay_ticks + 1 if verb == "vote" else 0)

    def _begin_in_play(self, view: View) -> None:
        game, (verb, target) = self._game, (self._action.verb, self._action.target)
        if verb == "hold":
            game.players[self.slot]["blocked"] = state.KEY_A | state.KEY_B
            self._come_back_in(_HOLD_TICKS)
            return
        briefing, bodies = game.briefing(self.slot), dict(view.bodies)
        assert briefing
        ship = Ship(briefing.map)
        intent: intents.PlayIntent = intents.CallMeeting()
        if verb == "kill":
            intent = intents.Kill(int(target or 0), witnesses=state.MAX_PLAYERS)
        elif verb == "report":
            nearest = min(bodies, key=lambda slot: math.dist(bodies[slot], view.position))
            intent = intents.Report(nearest)
        elif verb == "go":
            intent = intents.GoTo(ship.rooms[str(target)])
        order = orders.play_order(intent, view, ship, briefing.rules, True, bodies)
        as_integers(game.orders)[self.number][: len(order)] = order
        game.hand_over(self.slot, live.PLAY)
        self._come_back_in(LONGEST_CHASE_TICKS if verb == "kill" else _LONGEST_WALK_TICKS)

    def _come_back_in(self, ticks: int) -> None:
        self._order["next_ask"] = self._due_at = self._game.tick + ticks

    def see(self) -> None:
        if self._is_under_way and self._game.phase != state.VOTING:
            self._end()

    def act(self) -> None:
        if not self._is_under_way:
            return
        game, action = self._game, self._action
        if game.phase == state.PLAYING and action.verb != "hold":
            self._due_at = game.tick if self._order["intent"] == autopilot.STAND else self._due_at
        if game.tick < self._due_at:
            self._order["next_ask"] = self._due_at
        elif game.phase == state.PLAYING:
            self._end()
        elif action.verb == "vote":
            self._vote(None if action.target is None else int(action.target))
        elif action.verb == "say":
            game.say(self.number, str(action.target))
            game.hand_over(self.slot, 0)
            self._due_at = _NEVER

    def _end(self) -> None:
        game, (verb, target) = self._game, (self._action.verb, self._action.target)
        meeting = game.view(self.number)
        if isinstance(meeting, Meeting) and game.meeting:
            said = [line.text for line in game.meeting.lines if line.speaker == self.slot]
            self.was_done |= target in said or (self.slot, target) in meeting.votes.items()
        elif verb == "kill":
            self.was_done = game.results()["kills"][self.slot] > self._kills
        elif verb == "go":
            me = game.player(self.slot)
            self.was_done = game.setup.map.room_at(me["x"], me["y"]) == target
        elif verb in ("report", "button") and game.phase == state.MEETING_CALL:
            self.was_done = bool(game.game["caller"] == game.indices[self.slot])
        self._is_under_way, self._order["intent"] = False, autopilot.STAND
        game.players[self.slot]["blocked"] = 0
        game.hand_over(self.slot, 0)
