"""A hypothesis in its five parts, as a file in `hypotheses/`."""

import re
from collections.abc import Mapping
from typing import Any, Literal, Self

import tomli_w
from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from filmroom.errors import InputError
from filmroom.loop.settings import GuardrailSetting
from filmroom.stats.evidence import MIN_BLOCKS
from filmroom.wire.documents import Document
from filmroom.wire.jobs import KnobValue

MOST_VARIANTS = 5
_GUIDE = {
    "pattern": "1. The pattern: what you saw in the data.",
    "mechanism": "2. The mechanism: why you think that it happens.",
    "[change]": "3. The smallest change: up to five variants, each with knobs, a policy or both.\n"
    "# If it acts in one role only, say so with `role`, to play few games in the others.",
    "[prediction]": "4. What will move, the least effect that matters, and what would refute it.",
    "[data]": "5. The data to collect. `activation` names an event that shows the change ran.\n"
    "# If it acts in few games, `trigger` names an event that both arms log just before it can.",
}


class Variant(Document):
    """A candidate: the baseline, or another version or file, with some knobs set."""

    policy: str | None = None
    knobs: dict[str, KnobValue] = {}


class Change(Document):
    """The smallest change. The baseline is the champion unless one is named.

    Attributes:
        role: The only role in which it acts. Matched games in the others check that.
    """

    summary: str = ""
    baseline: str | None = None
    role: str | None = None
    variants: list[Variant] = Field([], max_length=MOST_VARIANTS)


class Prediction(Document):
    """The primary metric, its null, and guardrails beyond those that the goal sets."""

    metric: str | None = None
    role: str | None = None
    direction: Literal["up", "down"] | None = None
    effect: PositiveFloat | None = None
    range: tuple[float, float] | None = None
    null: str = ""
    guardrails: list[GuardrailSetting] = []


class Data(Document):
    """The evidence to collect.

    Attributes:
        activation: An event that only the candidates log, when the change runs.
        trigger: An event that both arms log before they first differ. Other games do not count.
        smoke: Episodes per arm of a short first run, in which that event must appear. 0 skips it.
        salted: Gives the arms different random numbers, as in hosted games.
    """

    episodes: PositiveInt | None = None
    activation: str | None = None
    trigger: str | None = None
    smoke: int = Field(3, ge=0, le=100)
    min_blocks: int = Field(MIN_BLOCKS, ge=MIN_BLOCKS)
    salted: bool = False
    adjust: bool = False

    @model_validator(mode="after")
    def _trigger_fits(self) -> Self:
        if self.trigger and self.trigger == self.activation:
            raise ValueError("both arms log a trigger, so it cannot be the activation event.")
        if self.trigger and self.adjust:
            raise ValueError("a trigger makes its own adjustment, so leave out adjust.")
        return self

    @property
    def wants_smoke(self) -> bool:
        return bool(self.activation and self.smoke)


class Hypothesis(Document):
    """What is claimed, written down before it is run."""

    pattern: str = ""
    mechanism: str = ""
    change: Change = Change()
    prediction: Prediction = Prediction()
    data: Data = Data()

    def require_all_parts(self, source: object) -> None:
        parts = {
            "pattern": self.pattern.strip(),
            "mechanism": self.mechanism.strip(),
            "change.variants": self.change.variants,
            "prediction.null": self.prediction.null.strip(),
        }
        if empty := [name for name, part in parts.items() if not part]:
            raise InputError(f"{source} is not ready to register: fill in {', '.join(empty)}.")

    def rule_keys(self) -> dict[str, object]:
        """The parts that affect the verdict. The descriptions and the budget do not."""
        wording = {"change": {"summary"}, "prediction": {"null"}, "data": {"episodes"}}
        return self.model_dump(exclude={"pattern": True, "mechanism": True, **wording})

    def with_variants(self, variants: list[Variant]) -> Self:
        change = self.change.model_copy(update={"variants": variants})
        return self.model_copy(update={"change": change})

    def to_toml(self) -> str:
        return self.guided_toml(self.model_dump(exclude_none=True))

    @staticmethod
    def guided_toml(keys: Mapping[str, Any]) -> str:
        """A hypothesis's keys as TOML, with a line of guidance before each part."""
        lines = tomli_w.dumps(keys).splitlines()
        return "".join(
            f"# {guide}\n{line}\n"
            if (guide := _GUIDE.get(line.partition(" = ")[0]))
            else f"{line}\n"
            for line in lines
        )


def checked_name(name: str) -> str:
    """A hypothesis's name, which is also its file's."""
    if not re.fullmatch(r"\w[\w.-]{0,79}", name):
        raise InputError(
            f"{name!r} cannot name a hypothesis: use letters, digits, dots and dashes."
        )
    return name
