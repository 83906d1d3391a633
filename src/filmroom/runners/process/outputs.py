"""Reading a game's results and its declared faults, as Coworld's failure contract defines them."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from filmroom._util.files import read_json
from filmroom.errors import InputError
from filmroom.plugin.configs import schema_problem
from filmroom.plugin.streams import as_number
from filmroom.wire.base import first_problem

_MOST_RESULTS_BYTES = 64 * 2**20


class EpisodeError(Exception):
    """An episode has failed. `kind` is the contract's `error_type`; `seat` is to blame, if any."""

    def __init__(self, kind: str, message: str, seat: int | None = None) -> None:
        super().__init__(message.strip())
        self.kind, self.seat = kind, seat


class _SeatFault(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    message: str = Field(min_length=1, max_length=2000)
    failed_policy_index: int = Field(ge=0)
    kind: Literal["player_error", "episode_inconclusive"] = "player_error"


def read_scores(path: Path, seats: int, schema: dict[str, Any]) -> list[float]:
    """Returns the scores in a results file. Raises `EpisodeError` if it is missing or wrong."""
    if not path.is_file():
        raise EpisodeError("results_missing", "The game ended without writing its results.")
    if path.stat().st_size > _MOST_RESULTS_BYTES:
        raise EpisodeError("results_malformed", "The results are larger than 64 MiB.")
    try:
        results = read_json(path)
    except InputError as error:
        raise EpisodeError("results_malformed", str(error).replace(str(path), path.name)) from None
    given = results.get("scores") if isinstance(results, dict) else None
    scores = [as_number(score) for score in given] if isinstance(given, list) else []
    if len(scores) != seats or None in scores:
        raise EpisodeError("results_malformed", f"The results do not have {seats} scores.")
    if problem := schema_problem(results, schema):
        raise EpisodeError("results_malformed", f"The results do not fit results_schema: {problem}")
    return [score or 0.0 for score in scores]


def declared_fault(path: Path, seats: int) -> EpisodeError | None:
    """Returns the fault that the game has blamed on a seat, if there is one."""
    if not path.is_file():
        return None
    try:
        fault = _SeatFault.model_validate_json(path.read_bytes())
    except ValidationError as error:
        return EpisodeError("game_contract_violation", f"{path.name}: {first_problem(error)}")
    if (seat := fault.failed_policy_index) >= seats:
        return EpisodeError("game_contract_violation", f"The game blamed seat {seat} of {seats}.")
    return EpisodeError(fault.kind, fault.message, seat if fault.kind == "player_error" else None)
