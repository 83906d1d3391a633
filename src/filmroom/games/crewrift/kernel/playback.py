"""Re-simulating a game from its tape. `games` and `boards` are arrays of one record."""

import numpy as np

from filmroom.games.crewrift.kernel.camera import (
    TRACE_END,
    Reels,
    close_sightings,
    record_events,
    record_frame,
    record_sightings,
)
from filmroom.games.crewrift.kernel.endings import reset
from filmroom.games.crewrift.kernel.hashing import state_hash
from filmroom.games.crewrift.kernel.jit import entry, inner
from filmroom.games.crewrift.kernel.roster import flip_connections
from filmroom.games.crewrift.kernel.state import PLAYING, Array, Board, GameState
from filmroom.games.crewrift.kernel.tape import LEAVE, apply_cue
from filmroom.games.crewrift.kernel.tick import step

HASH = np.dtype([("tick", np.int64), ("hash", np.uint64)])


@inner
def _play_until(game: GameState, board: Board, tape: Array, tick: int) -> bool:
    """Plays on to `tick`. False if a cue is refused on the way."""
    while game.clock < tick:
        while game.next_cue < len(tape) and tape[game.next_cue].tick <= game.clock:
            if not apply_cue(game, board, tape[game.next_cue]):
                return False
            game.next_cue += 1
        step(game, board)
    return True


@entry
def check_hashes(games: Array, boards: Array, tape: Array, hashes: Array) -> int:
    """Plays on through `hashes`, and returns how many match before the first that does not."""
    game, board = games[0], boards[0]
    for place in range(len(hashes)):
        played = _play_until(game, board, tape, hashes[place].tick)
        if not played or state_hash(game, board) != hashes[place].hash:
            return place
    return len(hashes)


@entry
def find_flips(games: Array, boards: Array, tape: Array, hashes: Array) -> int:
    """The players, a bit per index, whose unrecorded connection change explains the next hash.

    Returns 0 if no set of them does. The game is left as it was.
    """
    trials = np.empty_like(games)
    for flips in range(1, 1 << games[0].player_count):
        trials[0] = games[0]
        flip_connections(trials[0], flips)
        if check_hashes(trials, boards, tape, hashes[:1]):
            return flips
    return 0


@entry
def record_until(games: Array, boards: Array, tape: Array, tick: int, reels: Reels) -> None:
    """Plays on to `tick`, recording. The tape is known to be good that far."""
    game, board, camera = games[0], boards[0], reels.camera[0]
    events, frames, sightings = reels.events, reels.frames, reels.sightings
    while game.clock < tick:
        while game.next_cue < len(tape) and tape[game.next_cue].tick <= game.clock:
            apply_cue(game, board, tape[game.next_cue])
            game.next_cue += 1
            if game.event_count:
                record_events(game, camera, events)
        step(game, board)
        record_events(game, camera, events)
        record_sightings(game, board, camera, sightings)
        if game.phase == PLAYING:
            record_frame(game, camera, frames)


@entry
def stop_recording(games: Array, reels: Reels) -> None:
    """Ends the sightings that are still open."""
    close_sightings(reels.camera[0], reels.sightings, games[0].clock + 1, TRACE_END)


@entry
def apply_last_leaves(games: Array, boards: Array, tape: Array) -> None:
    """Applies the leaves that follow the last hash, which the results file depends on."""
    game = games[0]
    for cue in tape[game.next_cue :]:
        leaving = cue.tick == game.clock and cue.kind == LEAVE
        if leaving and apply_cue(game, boards[0], cue) and game.player_count == 0:
            reset(game)
