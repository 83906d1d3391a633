"""What an import did, and what it does about a conflict."""

from dataclasses import dataclass, field
from typing import Literal

from filmroom.warehouse.sources import Skipped

OnConflict = Literal["skip", "keep-both", "replace"]
CONFLICT_ADVICE = (
    "The lab's game stays. To have both, import again with `--on-conflict keep-both`; "
    "to have only this one, with `--on-conflict replace`."
)


@dataclass
class ImportReport:
    """What an import did, counted in episodes.

    Attributes:
        imported: New episodes, and known ones of which more was found.
        unseated: Those among them that do not say which policy sat where.
        missing: Episodes that the roster lists, and of which the lab has no result.
        notes: What became of a seat table's other columns.
    """

    imported: int = 0
    duplicates: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unseated: int = 0
    missing: int = 0
    notes: list[str] = field(default_factory=list)

    def add(self, other: "ImportReport") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)
