"""Who won, who failed, and whether the game counts, read from a results file."""

from collections.abc import Iterable, Mapping
from typing import Any

from filmroom._util.files.spelling import folded, respelt
from filmroom.errors import InputError
from filmroom.games.crewrift.kernel.state import ROLE_NAMES
from filmroom.games.crewrift.results import TIMEOUT_COUNTERS, VOTE_COUNTERS
from filmroom.games.crewrift.roles import OTHER_GAME, role_named
from filmroom.plugin.generic.outcome import SeatColumns
from filmroom.plugin.protocol import Reconstruction

_COUNTERS = ("tasks", "kills", *VOTE_COUNTERS, *TIMEOUT_COUNTERS)
_OTHER_NAMES = {"crewmate": "crew", "impostor": "imposter"}
_NO_ROLE = ("unknown", "none", "null", "na", "n/a")


def are_crewrift_results(keys: Iterable[str]) -> bool:
    """Whether a results file with these keys has any that only Crewrift writes."""
    own = (*ROLE_NAMES, *_OTHER_NAMES, *VOTE_COUNTERS, "tasks")
    return not {*map(folded, own)}.isdisjoint(map(folded, keys))


def seats_of(results: Mapping[str, Any]) -> list[SeatColumns]:
    """One row per slot. What an older results file lacks is None."""
    results = respelt(results, ("names", "scores", "win", *_COUNTERS, *ROLE_NAMES, *_OTHER_NAMES))
    results = {_OTHER_NAMES.get(key, key): values for key, values in results.items()}
    size = len(results["scores"])

    def column(key: str, *kinds: type) -> list[Any]:
        values = results.get(key)
        if values is None:
            return [None] * size
        fits = isinstance(values, list) and len(values) == size
        if not fits or not all(v is None or _is_a(v, kinds) for v in values):
            raise InputError(
                f"In the results, {key!r} is not a list of {size} {kinds[0].__name__}."
            )
        return list(values)

    columns = {"name": column("names", str), "score": column("scores", float, int)}
    columns["win"] = [None if won is None else bool(won) for won in column("win", bool, int)]
    columns |= {
        key: [v if v is None else int(v) for v in column(key, int, float)] for key in _COUNTERS
    }
    crew, imposters = (column(role, int, float) for role in ROLE_NAMES)
    pairs = zip(crew, imposters, strict=True)
    columns["role"] = ["imposter" if imp else "crew" if is_crew else None for is_crew, imp in pairs]
    return [
        dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)
    ]


def _is_a(value: Any, kinds: tuple[type, ...]) -> bool:
    return isinstance(value, kinds) and (isinstance(value, str) or abs(value) < 2**31)  # type: ignore[arg-type]


def judge(
    seats: list[SeatColumns], imposters_expected: int | None, began: bool | None
) -> dict[str, Any]:
    """Returns whether a game began, why it is invalid if it is, and who won.

    Args:
        seats: The rows, which gain a `failure` if at fault, and lose any unassigned role.
        imposters_expected: How many the config asks for, if it is known.
        began: Whether play began, if a replay says. Otherwise the rows decide.
    """
    roles = [seat["role"] for seat in seats]
    winners = {seat["role"] for seat in seats if seat.get("win")}
    active = any(seat.get(key) for seat in seats for key in ("tasks", "kills", *VOTE_COUNTERS))
    if began is None:
        never_full = any(seat.get("connect_timeout") for seat in seats)
        began = not never_full and bool(active or winners or "imposter" in roles)
    for seat in seats:
        # Before the counters existed, a time-out showed only as a score of -100.
        timed_out = seat.get("connect_timeout") is None and seat["score"] == -100
        if seat.get("connect_timeout") or (not began and (timed_out or _absent(seat, roles))):
            seat["failure"] = "no_show"
        elif seat.get("disconnect_timeout") or timed_out:
            seat["failure"] = "disconnect"
        if not began:
            seat["role"] = None

    failures = {seat.get("failure") for seat in seats}
    imposters = roles.count("imposter")
    reason = None
    if not began:
        reason = "connect_timeout" if "no_show" in failures else "never_started"
    elif "disconnect" in failures:
        reason = "disconnect_timeout"
    elif not winners:
        reason = "no_winner"
    elif len(winners) > 1 or None in winners:
        reason = "inconsistent_results"
    elif None in roles and imposters_expected is None:
        reason = "roster_not_full"
    elif imposters != imposters_expected if imposters_expected is not None else not imposters:
        reason = "wrong_role_counts"
    winner = None if reason else winners.pop()
    return {"began": began, "invalid_reason": reason, "winner": winner}


def judge_table_rows(seats: list[SeatColumns]) -> Reconstruction:
    """Judges an episode of which nothing is known but its rows in a seat table."""
    for seat in seats:
        word = seat["role"] or "unknown"
        try:
            seat["role"] = None if word.lower() in _NO_ROLE else role_named(word)
        except InputError as error:
            raise InputError(f"{error} {OTHER_GAME}") from None
    return Reconstruction(judge(seats, None, None) | {"scoring": scoring_regime(seats)}, seats)


def _absent(seat: SeatColumns, roles: list[str | None]) -> bool:
    """In a game that never began, those who did join read as crew."""
    return seat["role"] is None and any(roles) and seat.get("connect_timeout") is None


def scoring_regime(seats: list[SeatColumns]) -> str | None:
    """Returns the scoring, if the scores show it: `points` (3 or 1 a win), `wins` or `reward`."""
    winners = {(seat["role"], seat["score"]) for seat in seats if seat.get("win")}
    if any(score is not None and score > 3 for _, score in winners):
        return "reward"
    if ("imposter", 1) in winners:
        return "wins"
    # A crew win scores 1 under both of the other regimes.
    return "points" if ("imposter", 3) in winners else None
