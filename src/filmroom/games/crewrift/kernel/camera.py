"""Recording a game as it is played back: events, positions and sightings."""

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
CAMERA = layout(
    "events frames sightings open_count",
    ("open", SIGHTING, MAX_PLAYERS * _TARGETS),  # by observer slot, then target slot or body
    ("open_places", np.int64, MAX_PLAYERS * _TARGETS),
)


class Reels(NamedTuple):
    """Where a recording goes. The camera counts on past the end of a reel that is too short."""

    camera: Array
    events: Array
    frames: Array
    sightings: Array


@inner
def record_events(game: GameState, camera: KernelRecord, events: Array) -> None:
    for place in range(game.event_count):
        if camera.events < len(events):
            events[camera.events] = game.events[place]
        camera.events += 1
    game.event_count = 0


@inner
def record_frame(game: GameState, camera: KernelRecord, frames: Array) -> None:
    if camera.frames < len(frames):
        frame = frames[camera.frames]
        frame.tick, frame.play_tick = game.clock, game.play_ticks
        for slot in range(MAX_PLAYERS):
            frame.alive[slot] = ABSENT
        for index in range(game.player_count):
            player = game.players[index]
            frame.x[player.slot], frame.y[player.slot] = player.x, player.y
            frame.alive[player.slot] = player.alive
    camera.frames += 1


@inner
def _extend(
    game: GameState, camera: KernelRecord, index: int, key: int, target: KernelRecord
) -> KernelRecord:
    """Notes that the player at `index` sees a target on this tick."""
    observer = game.players[index].slot
    place = observer * _TARGETS + key
    run = camera.open[place]
    if run.tick_start == 0:
        run.observer, run.target, run.is_body = observer, target.slot, key >= MAX_PLAYERS
        run.tick_start = game.clock
        camera.open_places[camera.open_count] = place
        camera.open_count += 1
    run.tick_end, run.x, run.y = game.clock + 1, target.x, target.y
    return run


@inner
def _look_around(game: GameState, board: Board, camera: KernelRecord, index: int) -> None:
    viewer = game.players[index]
    for other in range(game.player_count):
        player = game.players[other]
        shown = other != index and player.alive != 0 and player.connected != 0
        if shown and sees_player(board, viewer, player):
            _extend(game, camera, index, player.slot, player).rank = index * _TARGETS + other
    for place in range(game.body_count):
        body = game.bodies[place]
        if sees_spot(board, viewer, body.x, body.y):
            run = _extend(game, camera, index, MAX_PLAYERS + place, body)
            run.rank, run.kill_tick = index * _TARGETS + MAX_PLAYERS + place, body.kill_tick


@inner
def close_sightings(camera: KernelRecord, sightings: Array, tick: int, ended_by: int) -> None:
    """Ends the runs whose target was not seen on `tick`."""
    kept = 0
    for position in range(camera.open_count):
        place = camera.open_places[position]
        run = camera.open[place]
        if run.tick_end > tick:
            camera.open_places[kept] = place
            kept += 1
            continue
        run.ended_by = ended_by
        if camera.sightings < len(sightings):
            sightings[camera.sightings] = run
        camera.sightings += 1
        run.tick_start = 0
    camera.open_count = kept


@inner
def record_sightings(game: GameState, board: Board, camera: KernelRecord, sightings: Array) -> None:
    playing = game.phase == PLAYING
    if playing:
        for index in range(game.player_count):
            if game.players[index].alive and game.players[index].connected:
                _look_around(game, board, camera, index)
    close_sightings(camera, sightings, game.clock, NOT_VISIBLE if playing else PHASE_CHANGED)
