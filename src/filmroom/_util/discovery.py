"""Finding the lab that a command is meant for, without opening it."""

import os
from pathlib import Path

SETTINGS_FILE = "filmroom.toml"


def find_lab(named: Path | str | None = None) -> Path | None:
    """Returns the named folder, else `$FILMROOM_LAB`, else the nearest lab at or above here."""
    if chosen := named or os.environ.get("FILMROOM_LAB"):
        return Path(chosen).expanduser().resolve()
    here = Path.cwd()
    return next((at for at in (here, *here.parents) if (at / SETTINGS_FILE).is_file()), None)
