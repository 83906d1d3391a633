"""The folders and files of a lab."""

from collections.abc import Mapping
from pathlib import Path

from filmroom._util.discovery import SETTINGS_FILE
from filmroom._util.files import read_text, write_atomically
from filmroom.errors import FilmroomError, InputError
from filmroom.loop.hosted_defaults import SCRIPT

FORMAT_VERSION = 1
STATE_FOLDER = ".filmroom"
TEMPLATES = Path(__file__).parent / "templates"
_FOLDERS = ("policies", "metrics", "hypotheses", "record", "reports")


def is_vacant(folder: Path) -> bool:
    """Whether a folder is new, or holds only hidden things such as `.git`."""
    return not folder.exists() or (
        folder.is_dir() and all(e.name.startswith(".") for e in folder.iterdir())
    )


def require_no_lab(folder: Path) -> None:
    if (folder / SETTINGS_FILE).exists():
        raise InputError(f"{folder} is already a lab.")


def write_files(folder: Path, files: Mapping[str, bytes | str]) -> None:
    """Writes a new lab's files, and keeps any that is already there."""
    for name in _FOLDERS:
        (folder / name).mkdir(parents=True, exist_ok=True)
    # The settings go last, because they are what makes the folder a lab.
    for name in sorted(files, key=lambda name: name == SETTINGS_FILE):
        if not (folder / name).exists():
            write_atomically(folder / name, files[name])


def copy_missing(source: Path, folder: Path) -> list[Path]:
    """Copies the files that a folder lacks into it, and returns the copies."""
    copies = []
    for path in sorted(path for path in source.rglob("*") if path.is_file()):
        if not (copy := folder / path.relative_to(source)).exists():
            write_atomically(copy, path.read_bytes(), mode=path.stat().st_mode & 0o111 | 0o666)
            copies.append(copy)
    return copies


def write_missing_script(root: Path, command: list[str]) -> str | None:
    """Writes publish.sh if the command names it and the lab has none, and then returns its name."""
    if SCRIPT not in command or (root / SCRIPT).exists():
        return None
    write_atomically(root / SCRIPT, (TEMPLATES / "hosted" / SCRIPT).read_bytes())
    return SCRIPT


def has_stored_nothing(root: Path) -> bool:
    """Whether a lab has never been opened, here or in the clone that it came from."""
    return not (root / STATE_FOLDER).exists() and is_vacant(root / "record")


def state_folder(root: Path) -> Path:
    """The lab's `.filmroom`, made if this is a fresh clone. A newer format is refused.

    The record has a format file of its own, since git carries it without `.filmroom`.
    """
    state = root / STATE_FOLDER
    marks = [folder / "format" for folder in (root / "record", state)]
    for mark in marks:
        if mark.exists() and (found := read_text(mark).strip()) != str(FORMAT_VERSION):
            raise FilmroomError(
                f"{mark.parent} has format {found}, and this filmroom reads {FORMAT_VERSION}. "
                "Upgrade filmroom."
            )
    for path, text in {state / ".gitignore": "*", **dict.fromkeys(marks, FORMAT_VERSION)}.items():
        if not path.exists():
            write_atomically(path, f"{text}\n")
    return state
