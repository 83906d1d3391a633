"""A replay as experiments read it: where it can be forked, and what a seat decided."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from filmroom.errors import InputError
from filmroom.games.crewrift.kernel.state import NOBODY, Array, EventKind
from filmroom.games.crewrift.play.actions import Action, action_of, obstacle
from filmroom.games.crewrift.play.experiment import verified_replay
from filmroom.games.crewrift.policy.views import View
from filmroom.games.crewrift.replays.format import decode
from filmroom.games.crewrift.replays.history import history_of
from filmroom.games.crewrift.simulation import Simulation
from filmroom.plugin.experiments import Decision

_SOON_TICKS = 12
_PASSED_TICKS = 96  # a chance that is not taken within this long was passed up
_TICKS_BETWEEN_PASSED = 480  # so that one long wait is one decision


class CrewriftRecording:
    """A `RecordedGame`, which documents the members."""

    def __init__(self, replay: bytes) -> None:
        self._verified = verified = verified_replay(replay)
        if verified.status != "verified":
            raise InputError(f"Its replay is not verified to the end. {verified.report().detail}")
        self.config: Mapping[str, Any] = {"mapPath": verified.setup.config.map_path}
        slots = verified.final[0]["accounts"]["slot"]
        self.seats = max(int(slots.max()) + 1, len(verified.setup.slots))

    @cached_property
    def _events(self) -> Array:
        return history_of(self._verified).events

    def _game_at(self, tick: int) -> Simulation:
        return Simulation.following(self._verified, tick).run_to(tick)

    def checked_actions(self, tick: int, slot: int, actions: Sequence[str]) -> list[str]:
        phases = self._events[self._events["kind"] == EventKind.PHASE]
        first, last = int(self._verified.final[0]["play_start_tick"]), phases["tick"][-1] - 1
        if first < 0:
            raise InputError("Play never began in this game.")
        if not first <= tick <= last:
            raise InputError(f"Tick {tick} is not in play, which lasts from {first} to {last}.")
        game = self._game_at(tick)
        game.player(slot)
        if away := [other for other in game.indices if not game.player(other)["connected"]]:
            raise InputError(f"Seat {away[0]} has lost its connection at tick {tick}.")
        read = [action_of(words, game) for words in actions]
        for action in read:
            if why := obstacle(action, game, slot):
                raise InputError(f"{str(action)!r} is not open at tick {tick}: seat {slot} {why}.")
        return [*dict.fromkeys(map(str, read))]

    def action_played(self, tick: int, slot: int, instead_of: Sequence[str]) -> str | None:
        game, is_vote = self._game_at(tick), any(each.startswith("vote") for each in instead_of)
        later = self._events[self._events["tick"] > tick]
        tallies = later[later["kind"] == EventKind.TALLY]["tick"]
        until = tallies[0] if is_vote and len(tallies) else tick + _SOON_TICKS
        for event in later[(later["slot"] == slot) & (later["tick"] <= until)]:
            action = self._action_in(event)
            if action and (action.verb == "vote") == is_vote and not obstacle(action, game, slot):
                return str(action)
        return None

    def decisions(self, slot: int, delay_ticks: int) -> list[Decision]:
        found, game = [], Simulation.following(self._verified, self._verified.last_tick)
        for event in self._events[self._events["slot"] == slot]:
            if action := self._action_in(event):
                # Before the seat sent it, however late it was.
                game.run_to(int(event["tick"]) - delay_ticks - 2)
                choices = [Action("hold")]
                if action.verb == "vote":
                    choices = [Action("vote", other) for other in (None, *sorted(game.indices))]
                    choices = [each for each in choices if each.target not in (slot, action.target)]
                if others := tuple(str(each) for each in choices if not obstacle(each, game, slot)):
                    found.append(Decision(game.tick, str(action), others))
        return sorted([*found, *self._chances_passed(slot, found)])

    def _chances_passed(self, slot: int, taken: list[Decision]) -> Iterator[Decision]:
        """The kills and the reports that were open to the seat, and that it did not soon make."""
        game = Simulation.following(self._verified, self._verified.last_tick)
        first, next_at = int(self._verified.final[0]["play_start_tick"]), 0
        meetings = self._events[self._events["kind"] == EventKind.MEETING_CALLED]["tick"]
        acts = [*meetings, *(each.tick for each in taken)]
        for tick in range(max(first, 0), self._verified.last_tick - _PASSED_TICKS, _SOON_TICKS):
            if tick < next_at or any(0 <= at - tick <= _PASSED_TICKS for at in acts):
                continue
            if slot in game.run_to(tick).indices and isinstance(view := game.view(slot), View):
                choices = [Action("report")] * (game.roles[slot] == "crew")
                choices += [Action("kill", p.slot) for p in view.players if not view.kill_cooldown]
                if others := tuple(str(each) for each in choices if not obstacle(each, game, slot)):
                    next_at = tick + _TICKS_BETWEEN_PASSED
                    yield Decision(tick, "hold", others)

    def _action_in(self, event: np.void) -> Action | None:
        target = None if event["target"] == NOBODY else int(event["target"])
        match event["kind"]:
            case EventKind.VOTE:
                return Action("vote", target)
            case EventKind.KILL:
                return Action("kill", target)
            case EventKind.MEETING_CALLED:
                return Action("button" if target is None else "report")
            case EventKind.CHAT:
                return Action("say", self._verified.replay.chats[event["value"]].text)
        return None

    def agrees_with(self, replay: bytes, tick: int) -> bool:
        ours, theirs = self._verified.replay.hashes[:tick], decode(replay).hashes[:tick]
        return np.array_equal(ours["hash"], theirs["hash"])
