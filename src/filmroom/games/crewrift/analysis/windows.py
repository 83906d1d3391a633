"""Averaging a measure of the players over the ticks around an event, across episodes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from filmroom.analysis.movement import Curve, CurvePoint, Windows
from filmroom.errors import InputError, did_you_mean
from filmroom.games.crewrift.analysis.tracks import Array, Tracks, tracks_around
from filmroom.stats.clustered import clustered_mean
from filmroom.warehouse.store import Tables

_MOST_OFFSETS = 200
_MOST_EXAMPLES = 5
_COMPANY_PIXELS = 48


def _to_target(tracks: Tracks) -> Array:
    target = np.where(tracks.is_target[:, None], tracks.place, 0).sum(axis=2)
    has_none = np.isnan(target) | ~tracks.is_target.any(axis=1, keepdims=True)
    focus = np.where(has_none, tracks.scene[:, None], target)
    return np.where(tracks.is_target[:, None], np.nan, abs(tracks.place - focus[..., None]))


def _gaps(tracks: Tracks, slot: int) -> Array:
    gaps: Array = abs(tracks.place - tracks.place[..., [slot]])
    gaps[..., slot] = np.nan
    return gaps


def _nearest_crew(tracks: Tracks) -> Array:
    nearest = [
        np.fmin.reduce(np.where(tracks.imposter[:, None], np.nan, _gaps(tracks, slot)), axis=2)
        for slot in range(tracks.place.shape[2])
    ]
    return np.stack(nearest, axis=2)


def _company(tracks: Tracks) -> Array:
    slots = range(tracks.place.shape[2])
    counts = [(_gaps(tracks, slot) <= _COMPANY_PIXELS).sum(axis=2) for slot in slots]
    return np.where(np.isnan(tracks.place), np.nan, np.stack(counts, axis=2))


class _Measure(NamedTuple):
    about: str
    unit: str
    of: Callable[[Tracks], Array]


MEASURES = {
    "distance": _Measure(
        "Distance to the target, or to the scene once there is none", "pixels", _to_target
    ),
    "displacement": _Measure(
        "Distance from where the player was at the event",
        "pixels",
        lambda tracks: abs(tracks.place - tracks.origin[:, None]),
    ),
    "nearest_crew": _Measure("Distance to the nearest living crewmate", "pixels", _nearest_crew),
    "company": _Measure(f"Living players within {_COMPANY_PIXELS} px", "players", _company),
}


def aligned_windows(
    tables: Tables,
    event: str = "kill",
    measure: str = "distance",
    *,
    before: int = 240,
    after: int = 200,
    step: int = 10,
    policy: str | None = None,
    role: str | None = None,
) -> Windows:
    """Averages a measure over the play around each such event, which ends at any meeting.

    It reads every position in `tables`, so in a large lab open only some hundreds of episodes.

    Args:
        tables: The episodes. Only valid ones with a verified replay are used.
        event: A kind in the `events` table, or a sequence query to align on its last step.
        measure: A key of `MEASURES`.
        before: Play ticks before the event.
        after: Play ticks after it.
        step: Ticks between points. One is always at the event.
        policy: Only events whose actor is this version.
        role: Only events whose actor has this role.
    """
    if measure not in MEASURES:
        raise InputError(f"There is no measure {measure!r}. {did_you_mean(measure, MEASURES)}")
    if min(before, after) < 0 or step < 1 or max(before, after, step) >= 2**24:
        raise InputError("--before and --after must be 0 or more, and --step must be 1 or more.")
    if before // step + after // step > _MOST_OFFSETS:
        raise InputError(f"A window has at most {_MOST_OFFSETS} steps. Raise --step.")
    offsets = step * np.arange(-(before // step), after // step + 1)
    tracks = tracks_around(tables, event, offsets, policy, role)
    values, others = MEASURES[measure].of(tracks), ~(tracks.is_actor | tracks.is_target)
    groups = {
        "actor": tracks.is_actor,
        "target": tracks.is_target,
        "other crew": others & ~tracks.imposter,
        "other imposters": others & tracks.imposter,
    }
    curves = (
        Curve(name, _points(np.where(members[:, None], values, np.nan), offsets, tracks.clusters))
        for name, members in groups.items()
    )
    return Windows(
        event=event,
        policy=policy,
        measure=measure,
        about=MEASURES[measure].about,
        unit=MEASURES[measure].unit,
        events=len(tracks.moments),
        total=tracks.total,
        episodes=len({moment.episode_id for moment in tracks.moments}),
        curves=tuple(curve for curve in curves if any(point.events for point in curve.points)),
        examples=tuple(tracks.moments[:_MOST_EXAMPLES]),
    )


def _points(values: Array, offsets: Array, clusters: Array) -> tuple[CurvePoint, ...]:
    players, sums = np.count_nonzero(~np.isnan(values), axis=2), np.nansum(values, axis=2)
    points = []
    for place, offset in enumerate(offsets.tolist()):
        seen = players[:, place] > 0
        means = sums[seen, place] / players[seen, place]
        if seen.any() and (found := clustered_mean(means, clusters[seen])):
            band = found.low and max(found.low, 0), found.high
            points.append(
                CurvePoint(offset, len(means), found.estimate, *band, float(np.median(means)))
            )
        else:
            points.append(CurvePoint(offset, 0, None, None, None, None))
    return tuple(points)
