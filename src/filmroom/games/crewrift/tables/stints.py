"""Rounds of play, and stints: what one living seat's ticks in one round add up to."""

import numpy as np
import pyarrow as pa

from filmroom.games.crewrift.kernel.state import HEIGHT, NOBODY, WIDTH, Array, EventKind
from filmroom.games.crewrift.maps.model import GameMap
from filmroom.games.crewrift.tables.hunting import Hunt
from filmroom.games.crewrift.tables.stage import Stage, fitted

_COMPANY_PIXELS = 64
_SPAWN_PIXELS = 32
_PURSUIT_SPEED = 0.25
_TRAIL_PIXELS, _TRAIL_TICKS = 48, 144
_CELL = 32
_CELLS_ACROSS, _CELLS_DOWN = WIDTH // _CELL + 1, HEIGHT // _CELL + 1


def rounds_table(stage: Stage) -> pa.Table:
    """One row per stretch of play. `tick_end` is the tick of the call, or of the game's end."""
    return fitted(
        "rounds",
        {
            "round": np.arange(len(stage.starts)) + 1,
            "tick_start": stage.tick[stage.starts],
            "tick_end": stage.tick[stage.ends],
            "play_tick": stage.play_tick[stage.starts],
        },
    )


def stints_table(stage: Stage, hunt: Hunt, game_map: GameMap) -> pa.Table:
    """One row per seat and round that it began alive."""
    closing = -np.diff(stage.nearest_crew, prepend=np.float32("nan")) > _PURSUIT_SPEED
    masks = {
        "ticks": stage.alive,
        "spawn_ticks": _at_spawn(stage),
        "blind_ticks": hunt.blind,
        "parked_ticks": hunt.parked,
        "pursuit_ticks": hunt.blind & closing,
        **_company(stage),
    }
    sums = {name: stage.per_round(mask) for name, mask in masks.items()}
    sums |= _room_visits(stage, game_map) | _trailing(stage)
    sums["search_overlap"] = _search_overlap(stage, hunt.blind)
    slots, rounds = np.nonzero(sums["ticks"])
    keys = {"slot": slots, "round": rounds + 1, "tick_start": stage.tick[stage.starts[rounds]]}
    return fitted("stints", keys | {name: values[slots, rounds] for name, values in sums.items()})


def _blank(stage: Stage) -> Array:
    return np.zeros((len(stage.alive), len(stage.starts)), np.int32)


def _at_spawn(stage: Stage) -> Array:
    """From the start of a round until the player first leaves the spot where it began."""
    spawn = stage.place[:, stage.starts[stage.round]]
    mask: Array = abs(stage.place - spawn) <= _SPAWN_PIXELS
    for start, end in zip(stage.starts, stage.ends, strict=True):
        mask[:, start:end] = np.logical_and.accumulate(mask[:, start:end], axis=1)
    return mask


def _company(stage: Stage) -> dict[str, Array]:
    close = stage.within(_COMPANY_PIXELS)
    others, has_imposter = close.sum(axis=1, dtype=np.uint8), close[:, stage.imposter].any(axis=1)
    return {
        "alone_ticks": stage.alive & (others == 0),
        "one_crewmate_ticks": (others == 1) & ~has_imposter,
        "one_imposter_ticks": (others == 1) & has_imposter,
        "crowd_ticks": others > 1,
    }


def _room_visits(stage: Stage, game_map: GameMap) -> dict[str, Array]:
    """Entries on foot, and those that go back: out and in again, or to the room before last."""
    rooms = np.where(stage.alive, game_map.room_ids[stage.y, stage.x], NOBODY)
    slots, frames = np.nonzero((rooms != NOBODY) & (np.diff(rooms, prepend=NOBODY) != 0))
    rounds, vents = stage.round[frames], stage.of_kind(EventKind.VENT)
    placed = np.zeros_like(stage.alive)
    placed[:, stage.starts] = placed[vents["slot"], stage.frame_at(vents["tick"])] = True
    walked = ~placed[slots, frames]

    visits = np.column_stack((slots, rounds, rooms[slots, frames]))
    went_back = np.zeros(len(visits), np.bool_)
    for back in (1, 2):
        went_back[back:] |= (visits[back:] == visits[:-back]).all(axis=1)
    entries, returns = _blank(stage), _blank(stage)
    np.add.at(entries, (slots, rounds), walked)
    np.add.at(returns, (slots, rounds), walked & went_back)
    return {"room_entries": entries, "room_returns": returns}


def _trailing(stage: Stage) -> dict[str, Array]:
    """The kills that each seat outlived, and its ticks close to their victims just before."""
    deaths, ticks = _blank(stage), _blank(stage)
    kills = stage.of_kind(EventKind.KILL)
    for victim, frame in zip(kills["target"], stage.frame_at(kills["tick"]), strict=True):
        number = stage.round[frame]
        before = slice(max(frame - _TRAIL_TICKS, stage.starts[number]), frame)
        close = stage.squared_gap[:, victim, before] <= _TRAIL_PIXELS**2
        outlives = stage.alive[:, frame - 1] & (np.arange(len(deaths)) != victim)
        deaths[:, number] += outlives
        ticks[:, number] += outlives * (close & stage.sees[:, victim, before]).sum(axis=1)
    return {"deaths": deaths, "trailing_ticks": ticks}


def _search_overlap(stage: Stage, blind: Array) -> Array:
    """The Bhattacharyya overlap of where a blind imposter was and where the crew then were."""
    overlap = np.full(_blank(stage).shape, np.nan)
    cells = stage.y // _CELL * _CELLS_ACROSS + stage.x // _CELL
    crew = stage.alive & ~stage.imposter[:, None]
    for slot, number in np.argwhere(stage.per_round(blind)):
        frames = np.flatnonzero(blind[slot] & (stage.round == number))
        own, theirs = (
            np.bincount(visited, minlength=_CELLS_ACROSS * _CELLS_DOWN)
            for visited in (cells[slot, frames], cells[:, frames][crew[:, frames]])
        )
        if theirs.any():
            overlap[slot, number] = np.sqrt(own * theirs / (own.sum() * theirs.sum())).sum()
    return overlap
