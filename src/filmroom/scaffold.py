"""The folders and files of a lab."""

from pathlib import Path

from filmroom.discovery import SETTINGS_FILE
from filmroom.errors import FilmroomError, InputError
from filmroom.files import write_atomically
from filmroom.games.registry import load_game

FORMAT_VERSION = 1
STATE_FOLDER = ".filmroom"
_FOLDERS = ("policies", "metrics", "hypotheses", "record", "reports")


def is_vacant(folder: Path) -> bool:
    """Whether a folder is new, or holds only hidden things such as `.git`."""
    return not folder.exists() or (
        folder.is_dir() and all(e.name.startswith(".") for e in folder.iterdir())
    )


def write_lab(folder: Path, game: str | None, manifest: Path | None) -> None:
    """Writes a starter lab for an installed game, or for a Coworld manifest."""
    write_starter(folder, load_game(game or "crewrift").starter_folder())


def write_starter(folder: Path, starter: Path) -> None:
    """Copies a game's starter files, keeping any file that is already there."""
    if (folder / SETTINGS_FILE).exists():
        raise InputError(f"{folder} is already a lab.")
    for name in _FOLDERS:
        (folder / name).mkdir(parents=True, exist_ok=True)
    files = (path for path in starter.rglob("*.*") if path.suffix != ".pyc")
    # The settings go last, because they are what makes the folder a lab.
    for path in sorted(files, key=lambda path: path.name == SETTINGS_FILE):
        if not (copy := folder / path.relative_to(starter)).exists():
            write_atomically(copy, path.read_bytes())


def state_folder(root: Path) -> Path:
    """The lab's `.filmroom`, made if this is a fresh clone, and refused if its format is newer."""
    state = root / STATE_FOLDER
    if not (state / "format").exists():
        write_atomically(state / ".gitignore", "*\n")
        write_atomically(state / "format", f"{FORMAT_VERSION}\n")
    found = (state / "format").read_text().strip()
    if found != str(FORMAT_VERSION):
        raise FilmroomError(
            f"{state} has format {found}, and this filmroom reads {FORMAT_VERSION}. "
            "Upgrade filmroom."
        )
    return state
