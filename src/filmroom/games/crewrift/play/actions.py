"""The actions that `what-if` can have a seat take, and their words."""

from dataclasses import dataclass

from filmroom._util.files.spelling import spelt_as
from filmroom.errors import InputError, did_you_mean
from filmroom.games.crewrift.chat import line_to_send
from filmroom.games.crewrift.kernel import state
from filmroom.games.crewrift.policy.views import Meeting, View
from filmroom.games.crewrift.simulation import Simulation

LONGEST_CHASE_TICKS = 240
_FORMS = '"vote 3", "vote skip", "say TEXT", "kill 3", hold, report, button or "go ROOM"'
_SYNONYMS = {"walk": "go", "goto": "go", "wait": "hold", "call": "button", "chat": "say"}


@dataclass(frozen=True)
class Action:
    """A verb, and the slot, the line or the room that it takes. A skip is a vote for None."""

    verb: str
    target: int | str | None = None

    def __str__(self) -> str:
        if self.target is None:
            return "vote skip" if self.verb == "vote" else self.verb
        return f"{self.verb} {self.target}"


def action_of(words: str, game: Simulation) -> Action:
    """Reads an action. A player is named by slot or colour."""
    verb, _, rest = words.strip().partition(" ")
    verb, rest = _SYNONYMS.get(verb.lower(), verb.lower()), rest.strip()
    if verb == "skip" or (verb, rest.lower()) == ("vote", "skip"):
        return Action("vote")
    if verb in ("vote", "kill") and rest:
        return Action(verb, _slot_named(rest.lower().removeprefix("for "), game))
    if verb == "say" and line_to_send(rest):
        return Action(verb, line_to_send(rest))
    if verb == "go" and rest:
        rooms = [room.name for room in game.setup.map.rooms]
        if (room := spelt_as(rest.removeprefix("to "), rooms)) not in rooms:
            raise InputError(f"There is no room {room!r}. {did_you_mean(room, rooms)}")
        return Action(verb, room)
    if verb in ("hold", "report", "button") and rest.lower() in ("", "back", "meeting"):
        return Action(verb)
    raise InputError(f"{words!r} is not an action. Give {_FORMS}.")


def _slot_named(word: str, game: Simulation) -> int:
    names = {str(slot): slot for slot in game.indices}
    names |= {game.colours[slot]: slot for slot in game.indices}
    if word not in names:
        raise InputError(f"There is no player {word!r}. {did_you_mean(word, sorted(names))}")
    return names[word]


def obstacle(action: Action, game: Simulation, slot: int) -> str | None:
    """Why a seat cannot take an action now, as a sentence without its subject."""
    view = game.view(slot)
    if not game.player(slot)["alive"] and action.verb != "go":
        return "is dead"
    if isinstance(action.target, int) and not game.player(action.target)["alive"]:
        return f"cannot choose {action.target}, who is dead"
    if action.verb not in ("vote", "say") and isinstance(view, View):
        return _obstacle_in_play(action, game, slot, view)
    if action.verb not in ("vote", "say", "hold"):
        return "is not in play"
    if game.phase not in (state.MEETING_CALL, state.VOTING):
        return "is not in a meeting"
    if isinstance(view, Meeting) and action.verb == "vote" and slot in view.votes:
        return "has already voted"
    if isinstance(view, Meeting) and action.verb == "say" and not view.can_speak:
        return "has only just spoken"
    return None


def _obstacle_in_play(action: Action, game: Simulation, slot: int, view: View) -> str | None:
    if action.verb == "kill":
        if game.roles[slot] != "imposter" or game.roles[int(action.target or 0)] != "crew":
            return "cannot do that: only an imposter kills, and only crew"
        if all(player.slot != action.target for player in view.players):
            return f"does not see {action.target}"
        if view.kill_cooldown >= LONGEST_CHASE_TICKS:
            return f"cannot kill for another {view.kill_cooldown} ticks"
    if action.verb == "report" and not view.bodies:
        return "sees no body"
    if action.verb == "button" and not view.button_calls:
        return "has used up its button"
    return None
