"""What each hosted batch cost, as the record holds it."""

from pathlib import Path

from filmroom._util.files import read_json
from filmroom.wire.documents import Document


class Charge(Document):
    """One batch. `campaign` is the one that was under way, and 0 before the first."""

    campaign: int
    player: str | None
    episodes: int
    credits: float | None


def charges_in(folder: Path) -> list[Charge]:
    """Reads a ledger's folder."""
    paths = sorted(folder.glob("*.json"))
    return [Charge.checked(each, path) for path in paths for each in read_json(path).values()]
