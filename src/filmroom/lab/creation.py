"""Making a new lab: its game's starter files, the agent skills, and a hosted set-up."""

from pathlib import Path
from typing import Any

import tomli_w

from filmroom._util.discovery import SETTINGS_FILE
from filmroom._util.files import read_text, read_toml, write_atomically
from filmroom.errors import InputError
from filmroom.lab.agent_files import write_agent_files
from filmroom.lab.folder import (
    TEMPLATES,
    copy_missing,
    require_no_lab,
    write_files,
    write_missing_script,
)
from filmroom.loop.hosted_defaults import SCRIPT, STOCK_NAME, league_settings
from filmroom.plugin.generic.starter import starter_files
from filmroom.plugin.options import GameOptions
from filmroom.plugin.protocol import Game
from filmroom.plugin.registry import default_game_name, game_with, load_game, plug_in_for
from filmroom.plugin.setup import PlayerImporter
from filmroom.wire.manifest import Manifest

_GAME_KEYS = ("game", "manifest", "map")  # not the variant, which is the league's to say
_NO_LEAGUE = '# league = "Name or id"'
_GOAL = {
    "sentence": "Win the league.",
    "shape": "league",
    "policy": STOCK_NAME,
    "metric": "win_rate",
    "effect": 0.05,
}


def create_lab(
    root: Path,
    game: str | None,
    manifest: Path | str | None,
    server: str | None,
    player: Path | str | None,
    python: Path | str | None,
    league: str | None,
    confirm: bool,
) -> list[str]:
    """Writes the files of `Lab.init`, and returns sentences on what it found."""
    if server and not server.startswith(("http://", "https://")):
        raise InputError(f"{server!r} is not a server's address. Start it with https://.")
    if league and not server:
        raise InputError("--league is for a hosted lab. Give --hosted or --server too.")
    if confirm and not server:
        raise InputError("Give the server that is to confirm the lab's gains.")
    if confirm and (root / SETTINGS_FILE).exists():
        raise InputError(
            f"{root} is already a lab. Add this to its {SETTINGS_FILE}:\n"
            f'[confirm]\nplatform = "{server}"'
        )
    found = []
    if player is not None:
        setup = (opened := load_game(game or default_game_name())).setup
        if manifest or not isinstance(setup, PlayerImporter):
            raise InputError(
                f"--player makes a {default_game_name()} lab. Give no other game or manifest."
            )
        # The player's own name is likely to be taken on a platform.
        name = STOCK_NAME if server and not confirm else None
        found = setup.write_player_lab(root, Path(player), python, name)
    elif python is not None:
        raise InputError("--python is the interpreter of a player. Give --player too.")
    else:
        opened = _write_starter(root, game, Path(manifest) if manifest else None)
    if server and confirm:
        _add_confirmation(root, server.rstrip("/"), league)
    elif server:
        _make_hosted(root, server.rstrip("/"), league, opened, has_player=player is not None)
    return found + write_agent_files(root).notes


def _write_starter(folder: Path, game: str | None, manifest: Path | None) -> Game:
    """Writes a starter lab for an installed game, or for a Coworld manifest."""
    require_no_lab(folder)
    if game and manifest:
        raise InputError("Give a game or a manifest, not both.")
    if manifest:
        manifest = manifest.expanduser()
        given = Manifest.read(manifest)
        opened = game_with(plug_in_for(given), GameOptions(manifest.parent, manifest=given))
    else:
        opened = load_game(game or default_game_name())
    if not manifest and (starter := opened.setup.starter_folder()):
        paths = (path for path in starter.rglob("*.*") if path.suffix != ".pyc")
        write_files(folder, {str(p.relative_to(starter)): p.read_bytes() for p in paths})
    else:
        write_files(folder, starter_files(opened, folder, manifest))
    return opened


def _make_hosted(
    folder: Path, server: str, league: str | None, game: Game, *, has_player: bool
) -> None:
    """Turns a new starter lab into one that plays on a server."""
    starter = read_toml(folder / SETTINGS_FILE)
    usual = league_settings(game)
    keys: dict[str, Any] = {key: starter[key] for key in _GAME_KEYS if key in starter}
    keys |= usual | {"platform": server, "goal": _GOAL | usual.get("goal", {})}
    if has_player:
        write_missing_script(folder, [SCRIPT])
    else:
        copy_missing(TEMPLATES / "hosted", folder)
    rest = _template("hosted.toml", league)
    write_atomically(folder / SETTINGS_FILE, f"{tomli_w.dumps(keys)}\n{rest}")


def _add_confirmation(folder: Path, server: str, league: str | None) -> None:
    """Makes a new local lab confirm its gains on a server."""
    table = tomli_w.dumps({"confirm": {"platform": server}}) + _template("confirm.toml", league)
    write_atomically(folder / SETTINGS_FILE, f"{read_text(folder / SETTINGS_FILE)}\n{table}")
    write_missing_script(folder, [SCRIPT])


def _template(name: str, league: str | None) -> str:
    text = (TEMPLATES / name).read_text()
    return text.replace(_NO_LEAGUE, tomli_w.dumps({"league": league}).strip()) if league else text
