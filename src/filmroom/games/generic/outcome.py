"""Who won: as the results say, or else the top score. A tie is a valid draw."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from filmroom.errors import InputError
from filmroom.files.spelling import respelt
from filmroom.games.protocol import Reconstruction
from filmroom.games.streams import as_number, as_text

Seat = dict[str, Any]
_ROLE_KEYS, _WIN_KEYS = ("roles", "role", "team", "teams"), ("win", "won", "wins")


def of_results(
    results: Mapping[str, Any] | None, fixed_roles: Sequence[str], role_named: Callable[[str], str]
) -> Reconstruction:
    """The seats of a results file. `fixed_roles` stand in where it has no `roles`."""
    if not results:
        return Reconstruction({"invalid_reason": "no_results"}, [])
    results, size = respelt(results, (*_ROLE_KEYS, *_WIN_KEYS, "winner")), len(results["scores"])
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
    flags = (w for w in map(per_seat, _WIN_KEYS) if w and all(v in (0, 1, None) for v in w))
    wins = next(flags, [None] * size)
    if isinstance(winner := results.get("winner"), str) and not any(w is not None for w in wins):
        sides = teams if winner in teams else names
        wins = [side == winner for side in sides] if winner in sides else wins
    return judged(
        [
            {
                "score": score,
                "role": _role(role, role_named),
                "name": as_text(name),
                "win": None if win is None else bool(win),
            }
            for score, role, name, win in zip(scores, roles, names, wins, strict=True)
        ]
    )


def _role(role: Any, role_named: Callable[[str], str]) -> str | None:
    """A seat with several roles has them joined, in a fixed order."""
    given = role if isinstance(role, list) else [role]
    words = [str(word) if type(word) is int else as_text(word) for word in given]
    joined = "+".join(sorted(filter(None, words)))
    with suppress(InputError):
        return role_named(joined) or None
    return joined or None


def judged(seats: list[Seat]) -> Reconstruction:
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
        decided = scores.count(max(scores)) == 1 or one_team
        for seat in seats:
            seat["win"] = decided and seat["score"] == max(scores)
    for seat in seats:
        seat["win"] = bool(seat.get("win"))  # some tables mark only the winners
    winners = (seat["role"] or f"seat {slot}" for slot, seat in enumerate(seats) if seat["win"])
    winner = ", ".join(dict.fromkeys(winners)) or None
    return Reconstruction({"invalid_reason": None, "began": True, "winner": winner}, seats)
