"""Who won, from scores alone: the top score wins, and a tie is a valid draw."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from filmroom.errors import InputError
from filmroom.games.protocol import Reconstruction
from filmroom.games.streams import as_number, as_text

Seat = dict[str, Any]


def of_results(
    results: Mapping[str, Any] | None, fixed_roles: Sequence[str], role_named: Callable[[str], str]
) -> Reconstruction:
    """The seats of a results file. `fixed_roles` stand in where it has no `roles`."""
    if not results:
        return Reconstruction({"invalid_reason": "no_results"}, [])
    scores = [as_number(score) for score in results["scores"]]
    if None in scores:
        raise InputError(f"In results.json, the score of seat {scores.index(None)} is no number.")
    roles = results.get("roles") or (list(fixed_roles) if fixed_roles else [None] * len(scores))
    if not isinstance(roles, list) or len(roles) != len(scores):
        raise InputError(f"results.json has {len(scores)} scores, but not as many roles.")
    names = results.get("names")
    if not isinstance(names, list) or len(names) != len(scores):
        names = [None] * len(scores)
    return judged(
        [
            {"score": score, "role": _role(role, role_named), "name": as_text(name)}
            for score, role, name in zip(scores, roles, names, strict=True)
        ]
    )


def _role(role: Any, role_named: Callable[[str], str]) -> str | None:
    """A seat with several roles has them joined, in a fixed order."""
    words = [as_text(word) for word in (role if isinstance(role, list) else [role])]
    joined = "+".join(sorted(filter(None, words)))
    with suppress(InputError):
        return role_named(joined) or None
    return joined or None


def judged(seats: list[Seat]) -> Reconstruction:
    """Marks the winners, unless the rows already do. Seats of one role may share a win."""
    if all(seat.get("win") is None for seat in seats):
        scores = [seat["score"] for seat in seats]
        if None in scores:
            return Reconstruction({"invalid_reason": "no_results"}, seats)
        sides = {seat["role"] for seat in seats if seat["score"] == max(scores)}
        one_team = len(sides) == 1 and None not in sides and min(scores) < max(scores)
        decided = scores.count(max(scores)) == 1 or one_team
        for seat in seats:
            seat["win"] = decided and seat["score"] == max(scores)
    winners = (seat["role"] or f"seat {slot}" for slot, seat in enumerate(seats) if seat["win"])
    winner = ", ".join(dict.fromkeys(winners)) or None
    return Reconstruction({"invalid_reason": None, "began": True, "winner": winner}, seats)
