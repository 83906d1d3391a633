"""What a proposer is given, and what it gives back."""

from dataclasses import dataclass, field
from importlib.metadata import entry_points
from typing import Protocol

from filmroom.analysis.survey import WinRate
from filmroom.errors import InputError, did_you_mean
from filmroom.loop.hypothesis import Hypothesis
from filmroom.loop.record.diagnoses import FacultyDiagnosis
from filmroom.loop.record.entries import PatternSummary
from filmroom.loop.settings import Goal
from filmroom.loop.studies import Studies
from filmroom.plugin.knobs import KnobSpec
from filmroom.policies.version import PolicyVersion
from filmroom.wire.jobs import KnobValue


@dataclass(frozen=True)
class Attempt:
    """A candidate that the campaign has judged, or a proposal that never got that far.

    Attributes:
        knobs: What it changed, if that was knobs alone.
        verdict: None for a proposal that could not be registered.
        result: The effect and its interval, or what went wrong, in words.
        promoted: Whether it became the champion, even if that was rolled back.
    """

    hypothesis: str
    result: str
    summary: str = ""
    baseline: str | None = None
    candidate: str | None = None
    knobs: dict[str, KnobValue] = field(default_factory=dict)
    role: str | None = None
    verdict: str | None = None
    promoted: bool = False


@dataclass(frozen=True)
class Turn:
    """Where the campaign stands.

    Attributes:
        knobs: Those that the champion declares.
        standing: The champion's results per role, and the field's, whose `policy` is None.
        patterns: What sets the champion apart, the likeliest cause of losses first.
        tried: The campaign's record, the oldest first.
        episodes: How many the proposer may spend on screening.
        studies: The lab itself, for filmroom's own proposers. It may change in any release.
        left: How many episodes the campaign has for this turn's screening and its test.
        diagnosis: Where the champion's points are, if that has been measured. It may be of an
            earlier champion, and then has only the roles that no promotion has changed since.
    """

    number: int
    goal: Goal
    champion: PolicyVersion
    knobs: dict[str, KnobSpec]
    standing: list[WinRate]
    patterns: list[PatternSummary]
    tried: list[Attempt]
    episodes: int
    studies: Studies
    left: int = 0
    diagnosis: FacultyDiagnosis | None = None


@dataclass(frozen=True)
class Proposal:
    """A hypothesis, and a few words to name it by.

    Attributes:
        effect: A gain to look for that is smaller than the goal's. A larger one is ignored.
    """

    name: str
    hypothesis: Hypothesis
    effect: float | None = None


class Proposer(Protocol):
    """A class under the entry point group `filmroom.proposers`, made with no arguments."""

    def propose(self, turn: Turn) -> Proposal | None:
        """The next hypothesis, or None if there is nothing left to try.

        Raises:
            InputError: No usable hypothesis came of this turn. The loop records why, and goes on.
        """
        ...


def load_proposer(name: str) -> Proposer:
    """The installed proposer of that name."""
    installed = entry_points(group="filmroom.proposers")
    if name not in installed.names:
        raise InputError(
            f"There is no proposer {name!r}. {did_you_mean(name, sorted(installed.names))}"
        )
    proposer: Proposer = installed[name].load()()
    return proposer
