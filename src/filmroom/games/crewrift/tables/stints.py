"""The tables `rounds` and `stints`. A stint is one living seat's totals for one round of play."""

import numpy as np
import pyarrow as pa

from filmroom.games.crewrift.kernel.state import HEIGHT, NOBODY, WIDTH, Array, EventKind
from filmroom.games.crewrift.maps.model import GameMap
from filmroom.games.crewrift.tables.columns import table_from
from filmroom.games.crewrift.tables.hunting import KillReadiness
from filmroom.games.crewrift.tables.trajectories import Trajectories, differs_from_previous, true_at

COMPANY_PIXELS = 64
_SPAWN_PIXELS = 32
_PURSUIT_SPEED = 0.25
_TRAIL_PIXELS, _TRAIL_TICKS = 48, 144
_CELL = 32
_CELLS_ACROSS, _CELLS_DOWN = WIDTH // _CELL + 1, HEIGHT // _CELL + 1


def rounds_table(paths: Trajectories) -> pa.Table:
    """One row per stretch of play. `tick_end` is the tick of the call, or of the game's end."""
    return table_from(
        "rounds",
        {
            "round": np.arange(len(paths.starts)) + 1,
            "tick_start": paths.tick[paths.starts],
            "tick_end": paths.tick[paths.ends],
            "play_tick": paths.play_tick[paths.starts],
        },
    )


def stints_table(paths: Trajectories, readiness: KillReadiness, game_map: GameMap) -> pa.Table:
    """One row per seat and round that it began alive."""
    closing = np.zeros_like(paths.alive)
    closing[:, 1:] = paths.nearest_crew[:, :-1] - paths.nearest_crew[:, 1:] > _PURSUIT_SPEED
    masks = {
        "ticks": paths.alive,
        "spawn_ticks": _at_spawn(paths),
        "blind_ticks": readiness.blind,
        "parked_ticks": readiness.parked,
        "pursuit_ticks": readiness.blind & closing,
        **_company(paths),
    }
    sums = {name: paths.per_round(mask) for name, mask in masks.items()}
    sums |= _room_visits(paths, game_map) | _trailing(paths)
    sums["search_overlap"] = _search_overlap(paths, readiness.blind)
    slots, rounds = np.nonzero(sums["ticks"])
    keys = {"slot": slots, "round": rounds + 1, "tick_start": paths.tick[paths.starts[rounds]]}
    return table_from(
        "stints", keys | {name: values[slots, rounds] for name, values in sums.items()}
    )


def _zeros_by_round(paths: Trajectories) -> Array:
    return np.zeros((len(paths.alive), len(paths.starts)), np.int32)


def _at_spawn(paths: Trajectories) -> Array:
    """From the start of a round until the player first leaves the spot where it began."""
    mask = np.zeros_like(paths.alive)
    for start, end in zip(paths.starts.tolist(), paths.ends.tolist(), strict=True):
        moved = paths.place[:, start:end] - paths.place[:, start, None]
        is_near = np.square(moved.real) + np.square(moved.imag) <= _SPAWN_PIXELS**2
        np.logical_and.accumulate(is_near, axis=1, out=mask[:, start:end])
    return mask


def _company(paths: Trajectories) -> dict[str, Array]:
    close = paths.within(COMPANY_PIXELS)
    others, has_imposter = close.sum(axis=1, dtype=np.uint8), close[:, paths.imposter].any(axis=1)
    return {
        "alone_ticks": paths.alive & (others == 0),
        "one_crewmate_ticks": (others == 1) & ~has_imposter,
        "one_imposter_ticks": (others == 1) & has_imposter,
        "crowd_ticks": others > 1,
    }


def _room_visits(paths: Trajectories, game_map: GameMap) -> dict[str, Array]:
    """Entries on foot, and those that go back: out and in again, or to the room before last."""
    rooms = np.where(paths.alive, paths.looked_up(game_map.room_ids), NOBODY)
    slots, frames = true_at((rooms != NOBODY) & differs_from_previous(rooms, NOBODY))
    rounds, vents = paths.round[frames], paths.of_kind(EventKind.VENT)
    placed = np.zeros_like(paths.alive)
    placed[:, paths.starts] = placed[vents["slot"], paths.frame_at(vents["tick"])] = True
    walked = ~placed[slots, frames]

    visits = np.column_stack((slots, rounds, rooms[slots, frames]))
    went_back = np.zeros(len(visits), np.bool_)
    for back in (1, 2):
        went_back[back:] |= (visits[back:] == visits[:-back]).all(axis=1)
    entries, returns = _zeros_by_round(paths), _zeros_by_round(paths)
    np.add.at(entries, (slots, rounds), walked)
    np.add.at(returns, (slots, rounds), walked & went_back)
    return {"room_entries": entries, "room_returns": returns}


def _trailing(paths: Trajectories) -> dict[str, Array]:
    """The kills that each seat outlived, and its ticks close to their victims just before."""
    deaths, ticks = _zeros_by_round(paths), _zeros_by_round(paths)
    kills = paths.of_kind(EventKind.KILL)
    for victim, frame in zip(kills["target"], paths.frame_at(kills["tick"]), strict=True):
        number = paths.round[frame]
        before = slice(max(frame - _TRAIL_TICKS, paths.starts[number]), frame)
        close = paths.squared_gap[:, victim, before] <= _TRAIL_PIXELS**2
        outlives = paths.alive[:, frame - 1] & (np.arange(len(deaths)) != victim)
        deaths[:, number] += outlives
        ticks[:, number] += outlives * (close & paths.sees[:, victim, before]).sum(axis=1)
    return {"deaths": deaths, "trailing_ticks": ticks}


def _search_overlap(paths: Trajectories, blind: Array) -> Array:
    """The Bhattacharyya overlap of where a blind imposter was and where the crew then were."""
    overlap = np.full(_zeros_by_round(paths).shape, np.nan)
    cells = paths.y // _CELL * _CELLS_ACROSS + paths.x // _CELL
    crew = paths.alive & ~paths.imposter[:, None]
    for slot, number in np.argwhere(paths.per_round(blind)):
        frames = np.flatnonzero(blind[slot] & (paths.round == number))
        own, theirs = (
            np.bincount(visited, minlength=_CELLS_ACROSS * _CELLS_DOWN)
            for visited in (cells[slot, frames], cells[:, frames][crew[:, frames]])
        )
        if theirs.any():
            overlap[slot, number] = np.sqrt(own * theirs / (own.sum() * theirs.sum())).sum()
    return overlap
