"""A knob: a setting that a policy declares so that it can be tuned."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # an exported player has this module, but not `wire`
    from filmroom.wire.jobs import KnobValue

FACULTIES = ("play", "talk", "vote")


@dataclass(frozen=True)
class KnobSpec:
    """A setting that a policy declares, with the values that may be tried.

    Attributes:
        role: The only role that it affects, or None for any.
        choices: The allowed values; empty for a number from `low` to `high`.
        faculty: The only part of the policy that it affects, as `diagnose` names them.
    """

    default: KnobValue
    about: str
    role: str | None = None
    low: float | None = None
    high: float | None = None
    choices: tuple[KnobValue, ...] = ()
    faculty: str | None = None

    @property
    def range(self) -> str:
        """The allowed values, in words."""
        if self.choices:
            return "one of " + ", ".join(json.dumps(choice) for choice in self.choices)
        whole = "whole " if isinstance(self.default, int) else ""
        return f"a {whole}number from {self.low} to {self.high}"

    def allows(self, value: KnobValue) -> bool:
        if isinstance(value, bool) != isinstance(self.default, bool):
            return False
        if self.choices or isinstance(value, str) or self.low is None or self.high is None:
            return value in self.choices
        return self.low <= value <= self.high and isinstance(value, int | type(self.default))
