"""The results of `diagnose`, and the folder that keeps them for the report and the proposers."""

import time
from dataclasses import dataclass
from pathlib import Path

from filmroom._util.display import Displayed, Summary
from filmroom._util.files import read_json, write_atomically
from filmroom._util.units import counted, difference
from filmroom.wire.documents import Document
from filmroom.wire.experiments import TRUTH

FOLDER = "diagnoses"
_PLURALS = {"play": "play", "talk": "chat", "vote": "votes"}


@dataclass(frozen=True)
class FacultyRow:
    """The change in a policy's win rate in one role when a reference has one of its faculties.

    Attributes:
        worth: That change's share of the goal: the role's weight times `estimate`.
    """

    role: str
    faculty: str
    reference: str
    estimate: float
    low: float
    high: float
    blocks: int
    worth: float

    @property
    def sentence(self) -> str:
        """Such as "With sleuth's votes it would win 12 points more as crew [7, 17]"."""
        whose = f"{self.reference}'s {_PLURALS.get(self.faculty, self.faculty)}"
        whose = (
            f"{_PLURALS[self.faculty]} that know the truth" if self.reference == TRUTH else whose
        )
        gain, low, high = (round(100 * value) for value in (self.estimate, self.low, self.high))
        more = f"{counted(abs(gain), 'point')} {'more' if gain >= 0 else 'fewer'}"
        return f"With {whose} it would win {more} as {self.role} [{low}, {high}]."


@dataclass(frozen=True, repr=False)
class FacultyDiagnosis(Displayed):
    """The result of `diagnose`. Its `rows` are the best first, and any ceiling last."""

    policy: str
    episodes: int
    seed: int
    rows: list[FacultyRow]
    warnings: list[str]

    @property
    def ranked(self) -> list[FacultyRow]:
        """The rows but for the ceiling."""
        return [row for row in self.rows if row.reference != TRUTH]

    @property
    def gains(self) -> list[FacultyRow]:
        """The ranked rows whose interval lies above zero."""
        return [row for row in self.ranked if row.low > 0]

    def summary(self) -> Summary:
        title = "\n".join(row.sentence for row in self.gains) or (
            f"No reference was shown to do better than {self.policy} at any one thing."
        )
        cells = [
            (
                row.role,
                row.faculty,
                row.reference,
                difference(row.estimate, "share"),
                f"{difference(row.low, 'share')} to {difference(row.high, 'share')}",
                row.blocks,
            )
            for row in self.rows
        ]
        notes = [
            f"{self.policy}, in {counted(self.episodes, 'episode')} with seed {self.seed}. A block "
            "is one game, played with and without the reference. All intervals hold together, "
            "with 95% confidence.",
            *(f"The ceiling: {row.sentence}" for row in self.rows if row.reference == TRUTH),
            *(f"Warning: {warning}" for warning in self.warnings),
        ]
        header = ("Role", "Faculty", "Reference", "Points of win rate", "Interval", "Blocks")
        return Summary(title, header, cells, notes)


class _Saved(Document):
    diagnosis: FacultyDiagnosis


class Diagnoses:
    """Every diagnosis of a lab.

    They are kept apart from `record/`, which a proposer's agent must leave alone while it is
    free to run `diagnose`.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, diagnosis: FacultyDiagnosis) -> None:
        text = _Saved(diagnosis=diagnosis).model_dump_json(indent=1)
        write_atomically(self._folder / f"{time.time_ns()}.json", text + "\n")

    def newest(self, policy: str) -> FacultyDiagnosis | None:
        """The last diagnosis of the version with this label."""
        paths = sorted(self._folder.glob("*.json"), reverse=True)
        saved = (_Saved.checked(read_json(path), path).diagnosis for path in paths)
        return next((each for each in saved if each.policy == policy), None)
