"""The truth about an episode: its events, positions and sightings, as far as hashes confirm."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from filmroom.errors import InputError
from filmroom.games.crewrift.kernel import camera, playback
from filmroom.games.crewrift.kernel.state import EVENT, Array, GameState
from filmroom.games.crewrift.replays.verification import Verification

MAX_EVENTS = 500_000
_USUALLY_ENOUGH = 8192


@dataclass(frozen=True)
class Film:
    """`EVENT` records in order, a `FRAME` per tick that ends in play, and `SIGHTING` records."""

    events: Array
    frames: Array
    sightings: Array


def _reels(events: int, frames: int, sightings: int) -> camera.Reels:
    return camera.Reels(
        np.zeros(1, camera.CAMERA),
        np.empty(events, EVENT),
        np.empty(frames, camera.FRAME),
        np.empty(sightings, camera.SIGHTING),
    )


def film(verified: Verification) -> Film:
    """Plays the confirmed part of a replay again, and records it.

    Raises:
        InputError: Too much happens in it.
    """
    sizes = (_USUALLY_ENOUGH, int(verified.final[0]["play_ticks"]) + 1, _USUALLY_ENOUGH)
    while True:
        games, reels = verified.setup.new_game(), _reels(*sizes)
        boards = verified.setup.map.board
        playback.record_until(games, boards, verified.tape, verified.last_tick, reels)
        playback.stop_recording(games, reels)
        counts = reels.camera[0]
        events, frames, sightings = needed = counts["events"], counts["frames"], counts["sightings"]
        if all(need <= size for need, size in zip(needed, sizes, strict=True)):
            return Film(reels.events[:events], reels.frames[:frames], reels.sightings[:sightings])
        if max(events, sightings) > MAX_EVENTS:
            raise InputError(
                f"The replay has more than the limit of {MAX_EVENTS:,} events or sightings."
            )
        sizes = needed


def states_at(verified: Verification, ticks: Iterable[int]) -> Iterator[GameState]:
    """The game after each of these confirmed, rising ticks. Each is valid until the next."""
    games, reels = verified.setup.new_game(), _reels(0, 0, 0)
    for tick in ticks:
        playback.record_until(games, verified.setup.map.board, verified.tape, tick, reels)
        yield games[0]
