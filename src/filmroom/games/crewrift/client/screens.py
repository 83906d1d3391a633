"""What each screen says. Objects are read by id, as a label may be a line that a player typed."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from filmroom.games.crewrift.client.roster import Roster
from filmroom.games.crewrift.client.scene import Scene
from filmroom.games.crewrift.kernel import state
from filmroom.games.crewrift.kernel.frame import TASK_WORDS, TASKS_A_WORD
from filmroom.games.crewrift.kernel.state import (
    MAX_BODIES,
    MAX_PLAYERS,
    MAX_TASKS,
    SKIP,
    KernelRecord,
)
from filmroom.games.crewrift.sprite import ids

_PHASES = {
    ids.MAP: state.PLAYING,
    ids.TIMER_OBJECT: state.VOTING,
    ids.GAME_OVER_OBJECTS: state.GAME_OVER,
    ids.REVEAL_OBJECTS: state.ROLE_REVEAL,
    ids.LOBBY_OBJECTS: state.LOBBY,
    ids.CAUSE_OBJECT: state.MEETING_CALL,
}
_HEADLINES = {
    "GAME INFO": state.GAME_INFO,
    "NO ONE": state.VOTE_RESULT,
    "WAS KILLED": state.VOTE_RESULT,
}
_GAME_INFO = {
    "KILL COOLDOWN": "kill_cooldown_ticks",
    "IMPOSTERS": "imposters",
    "TASKS": "tasks_per_player",
    "VOTE TIMER": "vote_timer_ticks",
    "GAME TIMER": "max_ticks",
}
_CENTRE = ids.SCREEN_SIZE // 2
_FEET_X, _FEET_Y = 9, 13  # from a sprite's corner


def phase_of(scene: Scene) -> int | None:
    """The phase that is on screen, or None if it is no screen of a seated player."""
    marked = (phase for thing, phase in _PHASES.items() if thing in scene.objects)
    return next(marked, _HEADLINES.get(scene.label(ids.TEXTS)))


def _number_in(text: str) -> int:
    found = re.search(r"\d+", text)
    return int(found[0]) if found else 0


def game_info_of(scene: Scene) -> dict[str, int]:
    """The settings on the GameInfo screen, under their names in `KnownSettings`."""
    return {
        name: _number_in(text)
        for text in scene.texts()
        for start, name in _GAME_INFO.items()
        if text.startswith(start)
    }


def fill_play(frame: KernelRecord, scene: Scene, roster: Roster, names: dict[int, str]) -> None:
    """Fills in a `FRAME` of play, and adds the players in view to `roster` and `names`."""
    left, top, _ = scene.objects[ids.MAP]
    frame.x, frame.y = _CENTRE - left, _CENTRE - top
    gauge = scene.objects.get(ids.ROLE_OBJECT)
    frame.alive = not gauge or gauge.sprite != ids.GHOST_ICON
    frame.team_tasks_left = _number_in(scene.label(ids.COUNTER_OBJECT))
    frame.task_percent = _number_in(scene.label(ids.TASK_BAR_OBJECT))
    frame.kill_percent = _number_in(scene.label(ids.KILL_BAR_OBJECT))
    players = ghosts = bodies = facing_left = bubbles = arrows = 0
    for thing, (x, y, sprite) in scene.objects.items():
        if thing >= ids.MAP_MARKERS:
            continue
        point = x - left + _FEET_X, y - top + _FEET_Y
        if 0 <= (slot := thing - ids.PLAYER_OBJECTS) < MAX_PLAYERS:
            frame.others[slot].x, frame.others[slot].y = point
            facing_left |= sprite % 2 << slot
            if sprite < ids.GHOSTS:
                roster.meet(slot, sprite)
                players |= 1 << slot
            else:
                ghosts |= 1 << slot
        elif 0 <= (place := thing - ids.BODY_OBJECTS) < MAX_BODIES:
            shown = frame.others[slot := roster.slot_of(sprite)]
            (shown.body_x, shown.body_y), shown.body_number = point, place + 1
            bodies |= 1 << slot
        elif 0 <= (task := thing - ids.BUBBLE_OBJECTS) < MAX_TASKS:
            bubbles |= 1 << task
        elif 0 <= (task := thing - ids.ARROW_OBJECTS) < MAX_TASKS:
            arrows |= 1 << task
        elif 0 <= (slot := thing - ids.NAMES) < MAX_PLAYERS:
            names[slot] = scene.label(thing).removeprefix("player label|")
    others = ~(1 << frame.slot)
    frame.players, frame.ghosts, frame.bodies = players & others, ghosts & others, bodies
    frame.facing_left, frame.has_arrows = facing_left, arrows != 0
    for word in range(TASK_WORDS):
        frame.tasks[word] = ((bubbles | arrows) >> word * TASKS_A_WORD) % 2**TASKS_A_WORD


class Ballots(NamedTuple):
    """The voting screen, in slots. The game itself counts by place in `order`."""

    order: tuple[int, ...]
    living: tuple[int, ...]
    votes: Mapping[int, int | None]
    cursor: int
    chat: list[tuple[int, str]]


def ballots_of(scene: Scene, roster: Roster) -> Ballots:
    cells, cursor = scene.row(ids.BALLOT_OBJECTS), scene.objects[ids.CURSOR_OBJECT]
    order = tuple(roster.slot_of(cell.sprite) for cell in cells)
    living = (slot for slot, cell in zip(order, cells, strict=True) if cell.sprite < ids.BODIES)
    votes: dict[int, int | None] = {}
    for thing in scene.objects:
        if 0 <= (pair := thing - ids.VOTE_OBJECTS) < MAX_PLAYERS**2:
            votes[order[pair % MAX_PLAYERS]] = order[pair // MAX_PLAYERS]
        elif 0 <= (voter := thing - ids.SKIP_OBJECTS) < MAX_PLAYERS:
            votes[order[voter]] = None
    slots_at = {(cell.x, cell.y - 1): slot for slot, cell in zip(order, cells, strict=True)}
    # The newest speaker has the lowest id, and the first text is the word SKIP.
    speakers = (roster.slot_of(icon.sprite) for icon in reversed(scene.row(ids.SPEAKER_OBJECTS)))
    return Ballots(
        order,
        tuple(sorted(living)),
        dict(sorted(votes.items())),
        slots_at.get((cursor.x, cursor.y), SKIP),
        list(zip(speakers, scene.texts()[1:], strict=False)),
    )


def fill_vote(frame: KernelRecord, ballots: Ballots) -> None:
    """Fills in a `FRAME` of a vote."""
    choices = [*(slot for slot in ballots.order if slot in ballots.living), SKIP]
    for place, choice in enumerate(choices):
        frame.choices[place] = choice
    frame.choice_count, frame.cursor = len(choices), ballots.cursor
    frame.alive, frame.has_voted = frame.slot in ballots.living, frame.slot in ballots.votes
    frame.votes_cast = len(ballots.votes)
    frame.everyone_voted = all(slot in ballots.votes for slot in ballots.living)


def timer_columns(scene: Scene) -> int:
    """How many columns at the left of the vote's timer have the same colour."""
    row = scene.sprites[ids.VOTE_TIMER].pixels()[0]
    return int((row == row[0]).all(axis=1).sum())
