"""An episode's events, positions and sightings, from re-simulating its replay."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from filmroom.errors import InputError
from filmroom.games.crewrift.kernel import playback
from filmroom.games.crewrift.kernel.history import FRAME, PROGRESS, SIGHTING, HistoryBuffers
from filmroom.games.crewrift.kernel.state import EVENT, Array, GameState
from filmroom.games.crewrift.replays.format import Replay
from filmroom.games.crewrift.replays.verification import MAX_PLAY_TICKS, Verification, actions_of
from filmroom.games.crewrift.setup import Setup

MAX_EVENTS = 500_000
_USUALLY_ENOUGH = 8192
_NO_HASHES = np.zeros(0, playback.HASH)


@dataclass(frozen=True)
class History:
    """`EVENT` records in order, a `FRAME` per tick that ends in play, and `SIGHTING` records."""

    events: Array
    frames: Array
    sightings: Array


def history_of(verified: Verification) -> History:
    """Re-simulates the verified part of a replay, and returns what happened in it.

    Raises:
        InputError: It has more than `MAX_EVENTS` events or sightings.
    """
    setup, last_tick = verified.setup, verified.last_tick
    sizes = (_USUALLY_ENOUGH, int(verified.final[0]["play_ticks"]) + 1, _USUALLY_ENOUGH)
    while True:
        games, buffers = setup.new_game(), _buffers(*sizes)
        playback.record_until(
            games, setup.map.board, verified.actions, _NO_HASHES, last_tick, buffers
        )
        if history := _collected(games, buffers):
            return history
        events, _, sightings = sizes = _counts(buffers)
        if max(events, sightings) > MAX_EVENTS:
            raise InputError(
                f"The replay has more than the limit of {MAX_EVENTS:,} events or sightings."
            )


def verify_with_history(replay: Replay) -> tuple[Verification, History] | None:
    """Returns what `verify` and `history_of` would, from one re-simulation in place of two.

    Returns None unless the replay is of a usual size and the present rules match all its hashes.
    """
    last_tick = int(replay.hashes["tick"].max(initial=0))
    with suppress(InputError):
        setup = Setup.of(replay.config, joining=(join.name for join in replay.joins))
        games, actions = setup.new_game(), actions_of(replay, setup)
        buffers = _buffers(_USUALLY_ENOUGH, min(last_tick, MAX_PLAY_TICKS), _USUALLY_ENOUGH)
        matches = last_tick <= MAX_PLAY_TICKS and playback.record_until(
            games, setup.map.board, actions, replay.hashes, last_tick, buffers
        )
        if matches and not games[0]["was_reset"] and (history := _collected(games, buffers)):
            return Verification(replay, setup, actions, len(replay.hashes), games), history
    return None


def states_at(verified: Verification, ticks: Iterable[int]) -> Iterator[GameState]:
    """Yields the game after each of these rising ticks. Each state is valid until the next."""
    games, board, buffers = verified.setup.new_game(), verified.setup.map.board, _buffers(0, 0, 0)
    for tick in ticks:
        playback.record_until(games, board, verified.actions, _NO_HASHES, tick, buffers)
        yield games[0]


def _buffers(events: int, frames: int, sightings: int) -> HistoryBuffers:
    return HistoryBuffers(
        np.zeros(1, PROGRESS),
        np.empty(events, EVENT),
        np.empty(frames, FRAME),
        np.empty(sightings, SIGHTING),
    )


def _counts(buffers: HistoryBuffers) -> tuple[int, int, int]:
    progress = buffers.progress[0]
    return progress["events"], progress["frames"], progress["sightings"]


def _collected(games: Array, buffers: HistoryBuffers) -> History | None:
    """Ends the collection, and returns the history. None if a buffer was too short."""
    playback.stop_recording(games, buffers)
    filled = list(zip(buffers[1:], _counts(buffers), strict=True))
    if any(count > len(buffer) for buffer, count in filled):
        return None
    return History(*(buffer[:count] for buffer, count in filled))
