"""What a new lab gets besides its game's starter files: agent skills, and a hosted set-up."""

from pathlib import Path
from typing import Any

import tomli_w

from filmroom._util.discovery import SETTINGS_FILE
from filmroom._util.files import read_toml, write_atomically

_TEMPLATES = Path(__file__).parent / "templates"
_GAME_KEYS = ("game", "manifest", "variant", "map")
_GOAL = {
    "sentence": "Win the league.",
    "shape": "league",
    "policy": "my-policy",
    "metric": "win_rate",
    "effect": 0.05,
}


def add_skills(folder: Path) -> None:
    """Writes `skills/` and the `AGENTS.md` that points to them."""
    _copy(_TEMPLATES / "agent", folder)


def make_hosted(folder: Path, server: str, league_keys: Path) -> None:
    """Turns a new starter lab into one that plays on a server.

    Args:
        folder: The lab.
        server: The platform's address.
        league_keys: A TOML file, if the game has one, of the settings that its league plays by.
    """
    starter = read_toml(folder / SETTINGS_FILE)
    league = read_toml(league_keys) if league_keys.exists() else {}
    keys: dict[str, Any] = {key: starter[key] for key in _GAME_KEYS if key in starter}
    keys |= league | {"platform": server, "goal": _GOAL | league.get("goal", {})}
    _copy(_TEMPLATES / "hosted", folder)
    rest = (_TEMPLATES / "hosted.toml").read_text()
    write_atomically(folder / SETTINGS_FILE, f"{tomli_w.dumps(keys)}\n{rest}")


def _copy(templates: Path, folder: Path) -> None:
    """A file that is already there is kept."""
    for path in templates.rglob("*.*"):
        if not (copy := folder / path.relative_to(templates)).exists():
            write_atomically(copy, path.read_bytes())
