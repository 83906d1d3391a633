"""Finding a map by name: shipped with filmroom, in the user's folder, or downloaded once."""

import hashlib
import os
import time
from functools import cache
from pathlib import Path

from filmroom._util.files import read_bytes, read_text, write_atomically
from filmroom.errors import FilmroomError, InputError
from filmroom.games.crewrift.config import LEAGUE_MAP
from filmroom.games.crewrift.maps.aseprite import parse_masks
from filmroom.games.crewrift.maps.blueprint import parse_blueprint
from filmroom.games.crewrift.maps.model import GameMap
from filmroom.games.crewrift.maps.resources import parse_resources

DATA_VARIABLE = "FILMROOM_CREWRIFT_DATA"
MAX_RESOURCES_BYTES, MAX_ASEPRITE_BYTES = 2**20, 32 * 2**20
_SOURCE = (
    "https://raw.githubusercontent.com/Metta-AI/coworld-crewrift/"
    "934010b7533eff19581d1f30e3e36f154a27a43e/data/"
)
_DIGESTS = {
    "croatoan.aseprite": "8adfffbd30a9507f481eff913c5bdebff0de65cc0aa6b241a29aae6ca3e90e0f",
    "croatoan.resources": "c6caba4a1541bc05140bef4ad140c7ade783d9218b7f903266e7ddc757ccb2bb",
}
_BLUEPRINTS = {path.stem: path for path in Path(__file__).parent.glob("*.toml")}
_REMEDY = f"Point ${DATA_VARIABLE} at a folder with its two files, or at a checkout of the game."


# Offline, each episode of an import would otherwise wait for its own time-out.
_RETRY_SECONDS = 60
_failures: dict[str, tuple[float, str]] = {}


def load_map(name: str) -> GameMap:
    """Returns the map of that name.

    Raises:
        InputError: No such map is known.
        FilmroomError: It is the league's map, and cannot be found or downloaded.
    """
    if name in _BLUEPRINTS:
        return _shipped(name)
    if configured := os.environ.get(DATA_VARIABLE):
        root = Path(configured).expanduser()
        for folder in (root, root / "data"):
            if (folder / f"{name}.resources").is_file():
                return _from_folder(name, folder)
    if name != LEAGUE_MAP:
        known = ", ".join([LEAGUE_MAP, *_BLUEPRINTS])
        raise InputError(f"Unknown map {name!r} (known: {known}). {_REMEDY}")
    if configured:
        raise FilmroomError(f"There is no {name}.resources in {configured}. {_REMEDY}")
    cache_home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return _from_folder(name, fetch_league_map(cache_home / "filmroom" / "crewrift", _SOURCE))


@cache
def _shipped(name: str) -> GameMap:
    return parse_blueprint(name, _BLUEPRINTS[name].read_text("utf-8"))


@cache
def _from_folder(name: str, folder: Path) -> GameMap:
    areas = parse_resources(read_text(folder / f"{name}.resources", MAX_RESOURCES_BYTES))
    masks = parse_masks(read_bytes(folder / f"{name}.aseprite", MAX_ASEPRITE_BYTES))
    return GameMap(name, *areas, *masks)


@cache
def fetch_league_map(folder: Path, source: str) -> Path:
    """Checks the league's map in `folder`, and downloads any file that is missing or wrong."""
    for filename, digest in _DIGESTS.items():
        path = folder / filename
        if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != digest:
            content = _download(source + filename)
            if hashlib.sha256(content).hexdigest() != digest:
                raise FilmroomError(f"The downloaded {filename} has the wrong checksum. {_REMEDY}")
            write_atomically(path, content)
    return folder


def _download(url: str) -> bytes:
    import httpx2

    when, message = _failures.get(url, (-_RETRY_SECONDS, ""))
    if time.monotonic() - when < _RETRY_SECONDS and message:
        raise FilmroomError(message)
    try:
        return httpx2.get(url, follow_redirects=True, timeout=30).raise_for_status().content
    except httpx2.HTTPError as error:
        cause = str(error).partition("\n")[0]
        message = f"Cannot download the map {LEAGUE_MAP}: {cause}. {_REMEDY}"
        _failures[url] = time.monotonic(), message
        raise FilmroomError(message) from None
