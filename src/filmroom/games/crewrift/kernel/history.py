"""Collecting a game's history as it is re-simulated: its events, positions and sightings."""

from typing import NamedTuple

import numpy as np

from filmroom.games.crewrift.kernel.jit import inner
from filmroom.games.crewrift.kernel.sight import sees_player, sees_spot
from filmroom.games.crewrift.kernel.state import (
    MAX_BODIES,
    MAX_PLAYERS,
    PLAYING,
    Array,
    Board,
    GameState,
    KernelRecord,
    layout,
)

NOT_VISIBLE, PHASE_CHANGED, TRACE_END = range(3)
ENDINGS = ("not_visible", "phase_changed", "trace_end")
ABSENT = -1

# `rank` is the observer's index and then the target's, bodies last: the expander's order of ties.
SIGHTING = layout("observer target is_body tick_start tick_end ended_by x y kill_tick rank")
FRAME = layout(
    "tick play_tick",
    ("x", np.int16, MAX_PLAYERS),
    ("y", np.int16, MAX_PLAYERS),
    ("alive", np.int8, MAX_PLAYERS),  # or ABSENT
)
_TARGETS = MAX_PLAYERS + MAX_BODIES
# How many records of each kind have been collected, and the sightings that have not yet ended.
PROGRESS = layout(
    "events frames sightings open_count",
    ("open", SIGHTING, MAX_PLAYERS * _TARGETS),  # by observer slot, then target slot or body
    ("open_places", np.int64, MAX_PLAYERS * _TARGETS),
)


class HistoryBuffers(NamedTuple):
    """Where a history is written. If a buffer is too short, `progress` still counts all records."""

    progress: Array
    events: Array
    frames: Array
    sightings: Array


@inner
def record_events(game: GameState, progress: KernelRecord, events: Array) -> None:
    for place in range(game.event_count):
        if progress.events < len(events):
            events[progress.events] = game.events[place]
        progress.events += 1
    game.event_count = 0


@inner
def record_frame(game: GameState, progress: KernelRecord, frames: Array) -> None:
    if progress.frames < len(frames):
        frame = frames[progress.frames]
        frame.tick, frame.play_tick = game.clock, game.play_ticks
        for slot in range(MAX_PLAYERS):
            frame.alive[slot] = ABSENT
        for index in range(game.player_count):
            player = game.players[index]
            frame.x[player.slot], frame.y[player.slot] = player.x, player.y
            frame.alive[player.slot] = player.alive
    progress.frames += 1


@inner
def _extend(
    game: GameState, progress: KernelRecord, index: int, key: int, target: KernelRecord
) -> KernelRecord:
    """Notes that the player at `index` sees a target on this tick."""
    observer = game.players[index].slot
    place = observer * _TARGETS + key
    run = progress.open[place]
    if run.tick_start == 0:
        run.observer, run.target, run.is_body = observer, target.slot, key >= MAX_PLAYERS
        run.tick_start = game.clock
        progress.open_places[progress.open_count] = place
        progress.open_count += 1
    run.tick_end, run.x, run.y = game.clock + 1, target.x, target.y
    return run


@inner
def _look_around(game: GameState, board: Board, progress: KernelRecord, index: int) -> None:
    viewer = game.players[index]
    for other in range(game.player_count):
        player = game.players[other]
        shown = other != index and player.alive != 0 and player.connected != 0
        if shown and sees_player(board, viewer, player):
            _extend(game, progress, index, player.slot, player).rank = index * _TARGETS + other
    for place in range(game.body_count):
        body = game.bodies[place]
        if sees_spot(board, viewer, body.x, body.y):
            run = _extend(game, progress, index, MAX_PLAYERS + place, body)
            run.rank, run.kill_tick = index * _TARGETS + MAX_PLAYERS + place, body.kill_tick


@inner
def close_sightings(progress: KernelRecord, sightings: Array, tick: int, ended_by: int) -> None:
    """Ends the sightings whose target was not seen on `tick`."""
    kept = 0
    for position in range(progress.open_count):
        place = progress.open_places[position]
        run = progress.open[place]
        if run.tick_end > tick:
            progress.open_places[kept] = place
            kept += 1
            continue
        run.ended_by = ended_by
        if progress.sightings < len(sightings):
            sightings[progress.sightings] = run
        progress.sightings += 1
        run.tick_start = 0
    progress.open_count = kept


@inner
def record_sightings(
    game: GameState, board: Board, progress: KernelRecord, sightings: Array
) -> None:
    playing = game.phase == PLAYING
    if playing:
        for index in range(game.player_count):
            if game.players[index].alive and game.players[index].connected:
                _look_around(game, board, progress, index)
    close_sightings(progress, sightings, game.clock, NOT_VISIBLE if playing else PHASE_CHANGED)
