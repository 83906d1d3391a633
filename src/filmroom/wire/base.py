"""The base model of API responses, the API's limits, and validation errors as text."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

FINAL_STATUSES = frozenset({"completed", "failed", "cancelled"})
"""The statuses that end a batch or an episode. Any other means that it is still under way."""

INCONCLUSIVE = "episode_inconclusive"
"""The error type of an episode that did not end properly, and for which nobody is to blame."""

MAX_IDS = 50
"""How many batches or episodes one request may name."""

MAX_PAGE = 200
"""How many entries a page of episodes, changes or files may hold."""

MAX_WAIT_SECONDS = 25
"""How long the change feed may hold a poll."""


class Shape(BaseModel):
    """A response. Unknown fields are kept, because the hosted service adds them freely."""

    # A command uses few of the models, and building the rest would slow its start.
    model_config = ConfigDict(extra="allow", defer_build=True)


def first_problem(error: ValidationError) -> str:
    """Returns one line that says where a document is first wrong, and how."""
    return describe_problem(error.errors(include_url=False)[0])


def describe_problem(problem: Mapping[str, Any]) -> str:
    """Returns one of pydantic's error records as a line."""
    place = ".".join(str(step) for step in problem["loc"])
    message: str = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message
