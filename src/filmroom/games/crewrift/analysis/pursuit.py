"""The geometry of two paths: who leads whom, and how a killer approached a victim."""

from collections import defaultdict
from statistics import fmean

import numpy as np

from filmroom.analysis.movement import Approach, GameEvent, Intercept, Intercepts, LeadLag
from filmroom.errors import InputError
from filmroom.games.crewrift.analysis.tracks import Array, tracks_around
from filmroom.stats.rates import clustered_rate
from filmroom.warehouse.store import Tables

_FEWEST_TICKS = 24
_MOST_SHIFT = 2400
_STANDING_PIXELS = 8
_BEHIND_DEGREES, _HEAD_ON_DEGREES = 45, 135
_STEP_TICKS = 6


def lead_and_lag(
    tables: Tables,
    episode_id: str,
    slots: tuple[int, int],
    *,
    start: int = 0,
    end: int | None = None,
    most_shift: int = 96,
) -> LeadLag:
    """Compares two living players' paths from tick `start` up to `end`, never across a meeting.

    Raises:
        InputError: The two were not alive and in play together for a second of that time.
    """
    if slots[0] == slots[1] or not 0 <= most_shift <= _MOST_SHIFT:
        raise InputError(f"Give two different slots, and a shift from 0 to {_MOST_SHIFT} ticks.")
    rows = tables.query(
        """
        SELECT slot = $other, tick, tick - play_tick, x, y FROM positions
        WHERE episode_id = $id AND slot IN ($one, $other) AND alive
            AND tick >= $start AND tick < coalesce($end, tick + 1)
        """,
        {"id": episode_id, "one": slots[0], "other": slots[1], "start": start, "end": end},
    )
    is_other, tick, paused, x, y = (column.to_numpy() for column in rows.columns)
    # Each meeting adds to the ticks spent out of play, so that number tells rounds apart.
    rounds = np.unique(paused, return_inverse=True)[1]
    frames = np.unique(tick, return_inverse=True)[1] + rounds * most_shift
    paths = np.full((2, frames.max(initial=0) + 1 + most_shift), np.nan, np.complex128)
    paths[is_other.astype(np.intp), frames] = x + 1j * y

    means, counts = {}, {}
    for shift in range(-most_shift, most_shift + 1):
        gaps = abs(paths[0] - np.roll(paths[1], -shift))
        if (count := np.count_nonzero(~np.isnan(gaps))) >= _FEWEST_TICKS:
            means[shift], counts[shift] = float(np.nanmean(gaps)), int(count)
    if 0 not in means:
        raise InputError(
            f"Slots {slots[0]} and {slots[1]} were not alive and in play together for "
            f"{_FEWEST_TICKS} of those ticks. Check the slots, or widen the range."
        )
    lag = min(means, key=lambda shift: (round(means[shift], 6), abs(shift)))
    return LeadLag(
        episode_id=episode_id,
        tick=int(tick.min()),
        slots=slots,
        lag=lag,
        leader=slots[lag < 0] if lag else None,
        distance=means[lag],
        unshifted_distance=means[0],
        ticks=counts[lag],
        curve=tuple(means.items()),
    )


def intercepts(
    tables: Tables, event: str = "kill", *, ticks: int = 48, policy: str | None = None
) -> Intercepts:
    """The geometry of the `ticks` before each such event, named as for `aligned_windows`."""
    if not _STEP_TICKS <= ticks <= 100 * _STEP_TICKS:
        raise InputError(f"An intercept takes from {_STEP_TICKS} to {100 * _STEP_TICKS} ticks.")
    # It ends a tick early, while a victim is still alive.
    offsets = np.append(np.arange(-ticks, 0, _STEP_TICKS), 0) - 1
    tracks = tracks_around(tables, event, offsets, policy, None)
    found, clusters = [], []
    for moment, place, cluster in zip(tracks.moments, tracks.place, tracks.clusters, strict=True):
        if moment.target_slot is not None:
            actor, target = place[:, moment.slot], place[:, moment.target_slot]
            if not np.isnan(actor + target).any():
                found.append(_intercept(moment, actor, target, ticks))
                clusters.append(cluster)
    cut_short = len(tracks.moments) - len(found)
    return Intercepts(policy, ticks, cut_short, _approaches(found, clusters), tuple(found))


def _intercept(moment: GameEvent, actor: Array, target: Array, ticks: int) -> Intercept:
    course, their_course = actor[-1] - actor[0], target[-1] - target[0]
    line, angle, lead_angle = target[0] - actor[0], None, None
    if abs(course) < _STANDING_PIXELS:
        approach = "ambush"
    elif abs(their_course) < _STANDING_PIXELS:
        approach = "standing target"
    else:
        angle = abs(_degrees(course, their_course))
        lead_angle = _degrees(line, course) * (1 if _degrees(line, their_course) >= 0 else -1)
        kinds = ("from behind", "crossing", "head on")
        approach = kinds[(angle >= _BEHIND_DEGREES) + (angle > _HEAD_ON_DEGREES)]
    walked = abs(np.diff(actor)).sum()
    return Intercept(
        moment=moment,
        approach=approach,
        start_distance=float(abs(line)),
        closing_speed=float(abs(line) - abs(target[-1] - actor[-1])) / ticks,
        angle=angle,
        lead_angle=lead_angle,
        directness=min(float(abs(course) / walked), 1.0) if walked else None,
    )


def _degrees(start: complex, end: complex) -> float:
    """The signed turn from one direction to another."""
    return float(np.angle(end * start.conjugate(), deg=True))


def _approaches(found: list[Intercept], clusters: list[int]) -> tuple[Approach, ...]:
    groups = defaultdict(list)
    for intercept in found:
        groups[intercept.approach].append(intercept)
    approaches = []
    for name, group in sorted(groups.items(), key=lambda item: (-len(item[1]), item[0])):
        rate = clustered_rate([one.approach == name for one in found], clusters)
        approaches.append(
            Approach(
                name,
                len(group),
                len(group) / len(found),
                rate.low if rate else None,
                rate.high if rate else None,
                fmean(one.start_distance for one in group),
                fmean(one.closing_speed for one in group),
                group[0].moment,
            )
        )
    return tuple(approaches)
