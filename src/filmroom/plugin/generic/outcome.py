"""Who won: as the results say, or else the top score. A tie is a valid draw."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from filmroom._util.files.spelling import respelt
from filmroom.errors import InputError
from filmroom.plugin.protocol import Reconstruction
from filmroom.plugin.streams import as_number, as_text

SeatColumns = dict[str, Any]
_ROLE_KEYS, _WIN_KEYS = ("roles", "role", "team", "teams"), ("win", "won", "wins")
_WINNER_KEYS, _NOBODY = ("winner", "winners"), {"", "-1", "draw", "tie", "none"}
_TRUTH = {
    "true": True,
    "1": True,
    "1.0": True,
    "false": False,
    "0": False,
    "0.0": False,
    "none": None,
}


def of_results(
    results: Mapping[str, Any] | None, fixed_roles: Sequence[str], role_named: Callable[[str], str]
) -> Reconstruction:
    """The seats of a results file. `fixed_roles` stand in where it has no `roles`."""
    if not results:
        return Reconstruction({"invalid_reason": "no_results"}, [])
    results, size = (
        respelt(results, (*_ROLE_KEYS, *_WIN_KEYS, *_WINNER_KEYS)),
        len(results["scores"]),
    )
    scores = [as_number(score) for score in results["scores"]]
    for slot, given in enumerate(results["scores"]):
        if scores[slot] is None and given is not None and given == given:  # NaN is no score either
            raise InputError(f"In results.json, the score of seat {slot} is no number.")

    def per_seat(key: str) -> list[Any] | None:
        values = results.get(key)
        return values if isinstance(values, list) and len(values) == size else None

    teams = next(filter(None, map(per_seat, _ROLE_KEYS)), [None] * size)
    roles = results.get("roles") or list(fixed_roles) or teams
    if not isinstance(roles, list) or len(roles) != size:
        raise InputError(f"results.json has {size} scores, but not as many roles.")
    names = per_seat("names") or [None] * size
    sides = [*filter(None, map(per_seat, (*_ROLE_KEYS, "names")))]
    flags = (_flags(values) for values in map(per_seat, _WIN_KEYS) if values)
    wins = next(filter(None, flags), None) or _named_winners(results, sides, size)
    reconstruction = judged(
        [
            {"score": score, "role": _role(role, role_named), "name": as_text(name), "win": win}
            for score, role, name, win in zip(
                scores, roles, names, wins or [None] * size, strict=True
            )
        ]
    )
    stated = (key for key in (*_WIN_KEYS, *_WINNER_KEYS) if results.get(key) is not None)
    if not wins and (key := next(stated, None)):
        reconstruction.warnings.append(
            f"In results.json, `{key}` is unclear, so the top score wins."
        )
    return reconstruction


def _flags(values: list[Any]) -> list[bool | None] | None:
    """True or false for each seat, if that is what they are."""
    words = [str(value).lower() for value in values]
    return [_TRUTH[word] for word in words] if {*words} <= _TRUTH.keys() else None


def _named_winners(
    results: Mapping[str, Any], sides: list[list[Any]], size: int
) -> list[bool | None] | None:
    """Who won, going by a `winner` or `winners` that names teams, players or else seats."""
    if (
        given := next((results[k] for k in _WINNER_KEYS if results.get(k) is not None), None)
    ) is None:
        return None
    winners = {str(each).lower() for each in (given if isinstance(given, list) else [given])}
    for side in (*sides, range(size)):
        if winners - _NOBODY <= {*(labels := [str(each).lower() for each in side])}:
            return [label in winners for label in labels]
    return None


def _role(role: Any, role_named: Callable[[str], str]) -> str | None:
    """A seat with several roles has them joined, in a fixed order."""
    given = role if isinstance(role, list) else [role]
    words = [str(word) if type(word) is int else as_text(word) for word in given]
    joined = "+".join(sorted(filter(None, words)))
    with suppress(InputError):
        return role_named(joined) or None
    return joined or None


def judged(seats: list[SeatColumns]) -> Reconstruction:
    """Marks the winners, unless the rows already do. Seats of one role may share a win.

    A seat with no score and no result has failed, unless no seat has one.
    """
    unscored = [seat for seat in seats if seat["score"] is None and seat.get("win") is None]
    if len(unscored) == len(seats):
        return Reconstruction({"invalid_reason": "no_results"}, seats)
    if unscored and any(seat["score"] is not None for seat in seats):
        for seat in unscored:
            seat["failure"] = "crash"
        return Reconstruction({"invalid_reason": "failed"}, seats)
    if all(seat.get("win") is None for seat in seats):
        scores = [seat["score"] for seat in seats]
        sides = {seat["role"] for seat in seats if seat["score"] == max(scores)}
        one_team = len(sides) == 1 and None not in sides and min(scores) < max(scores)
        decided = len(seats) > 1 and (scores.count(max(scores)) == 1 or one_team)
        for seat in seats:
            seat["win"] = decided and seat["score"] == max(scores)
    for seat in seats:
        seat["win"] = bool(seat.get("win"))  # some tables mark only the winners
    winners = (seat["role"] or f"seat {slot}" for slot, seat in enumerate(seats) if seat["win"])
    winner = ", ".join(dict.fromkeys(winners)) or None
    return Reconstruction({"invalid_reason": None, "began": True, "winner": winner}, seats)
