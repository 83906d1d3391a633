"""Re-simulating a game from its actions. `games` and `boards` are arrays of one record."""

import numpy as np

from filmroom.games.crewrift.kernel.actions import LEAVE, apply_action
from filmroom.games.crewrift.kernel.endings import reset
from filmroom.games.crewrift.kernel.hashing import state_hash
from filmroom.games.crewrift.kernel.history import (
    TRACE_END,
    HistoryBuffers,
    close_sightings,
    record_events,
    record_frame,
    record_sightings,
)
from filmroom.games.crewrift.kernel.jit import entry, inner
from filmroom.games.crewrift.kernel.roster import flip_connections
from filmroom.games.crewrift.kernel.state import PLAYING, Array, Board, GameState
from filmroom.games.crewrift.kernel.tick import step

HASH = np.dtype([("tick", np.int64), ("hash", np.uint64)])


@inner
def _play_until(game: GameState, board: Board, actions: Array, tick: int) -> bool:
    """Plays on to `tick`. False if an action is refused on the way."""
    while game.clock < tick:
        while game.next_action < len(actions) and actions[game.next_action].tick <= game.clock:
            if not apply_action(game, board, actions[game.next_action]):
                return False
            game.next_action += 1
        step(game, board)
    return True


@entry
def check_hashes(games: Array, boards: Array, actions: Array, hashes: Array) -> int:
    """Plays on through `hashes`, and returns how many match before the first that does not."""
    game, board = games[0], boards[0]
    for place in range(len(hashes)):
        played = _play_until(game, board, actions, hashes[place].tick)
        if not played or state_hash(game, board) != hashes[place].hash:
            return place
    return len(hashes)


@entry
def find_flips(games: Array, boards: Array, actions: Array, hashes: Array) -> int:
    """The players, a bit per index, whose unrecorded connection change explains the next hash.

    Returns 0 if no set of them does. The game is left as it was.
    """
    trials = np.empty_like(games)
    for flips in range(1, 1 << games[0].player_count):
        trials[0] = games[0]
        flip_connections(trials[0], flips)
        if check_hashes(trials, boards, actions, hashes[:1]):
            return flips
    return 0


@entry
def record_until(
    games: Array, boards: Array, actions: Array, hashes: Array, tick: int, buffers: HistoryBuffers
) -> bool:
    """Plays on to `tick`, collecting the history, and checks any `hashes` on the way.

    Returns False as soon as an action is refused or a hash does not match.
    """
    game, board, progress, checked = games[0], boards[0], buffers.progress[0], 0
    events, frames, sightings = buffers.events, buffers.frames, buffers.sightings
    while game.clock < tick:
        while game.next_action < len(actions) and actions[game.next_action].tick <= game.clock:
            if not apply_action(game, board, actions[game.next_action]):
                return False
            game.next_action += 1
            if game.event_count:
                record_events(game, progress, events)
        step(game, board)
        if checked < len(hashes) and hashes[checked].tick == game.clock:
            if state_hash(game, board) != hashes[checked].hash:
                return False
            checked += 1
        if game.event_count:
            record_events(game, progress, events)
        record_sightings(game, board, progress, sightings)
        if game.phase == PLAYING:
            record_frame(game, progress, frames)
    return True


@entry
def stop_recording(games: Array, buffers: HistoryBuffers) -> None:
    """Ends the sightings that are still open."""
    close_sightings(buffers.progress[0], buffers.sightings, games[0].clock + 1, TRACE_END)


@entry
def apply_last_leaves(games: Array, boards: Array, actions: Array) -> None:
    """Applies the leaves that follow the last hash, which the results file depends on."""
    game = games[0]
    for action in actions[game.next_action :]:
        leaving = action.tick == game.clock and action.kind == LEAVE
        if leaving and apply_action(game, boards[0], action) and game.player_count == 0:
            reset(game)
