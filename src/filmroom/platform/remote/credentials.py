"""The credentials file that filmroom shares with the official CLI."""

import os
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import yaml

from filmroom._util.files import read_text, write_atomically
from filmroom.errors import FilmroomError, InputError
from filmroom.platform.errors import UnauthorizedError

DEFAULT_SERVER = "https://softmax.com/api"

_TOKEN = re.compile(r"[!-~]+")


def server_key(server: str) -> str:
    """Checks a server's address, and returns it as the credentials file spells it."""
    try:
        parts = urlsplit(server)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        usable = usable and not (parts.username or parts.query or parts.fragment)
    except ValueError:
        usable = False
    if not usable or not server.isprintable() or " " in server:
        raise InputError(f"{server!r} is not a server address. Write it as http://127.0.0.1:8000.")
    return server.rstrip("/")


def sign_in_advice(server: str) -> str:
    """Returns advice on how to get a token for this server into the credentials file."""
    if server_key(server) == DEFAULT_SERVER:
        return "Sign in with `softmax login`."
    return (
        "Ask its operator for one (`filmroom token create USER`), "
        f"and keep it with `filmroom token save --server {server}`."
    )


def load_token(server: str) -> str:
    """Returns the token saved for this server: a live player session's, or else the user's."""
    key = server_key(server)
    saved = _read()
    token = _player_token(_section(saved, "player_sessions", key))
    token = token or _section(saved, "tokens").get(key)
    if not isinstance(token, str) or not _TOKEN.fullmatch(token.strip()):
        raise UnauthorizedError(f"No token is saved for {key}.\n{sign_in_advice(server)}")
    return token.strip()


def save_token(server: str, token: str) -> Path:
    """Adds a server's token to the credentials file, and returns that file's path."""
    if not _TOKEN.fullmatch(token):
        raise InputError("That is not a token. Give the one line that `token create` printed.")
    saved = _read()
    saved["tokens"] = _section(saved, "tokens") | {server_key(server): token}
    write_atomically(_path().resolve(), yaml.safe_dump(saved), mode=0o600)
    return _path()


def _path() -> Path:
    folder = os.environ.get("SOFTMAX_CONFIG_DIR") or "~/.softmax"
    return Path(folder).expanduser() / "credentials.yaml"


def _read() -> dict[str, Any]:
    path = _path()
    try:
        saved = (yaml.safe_load(read_text(path)) if path.exists() else None) or {}
    except (yaml.YAMLError, ValueError):
        saved = None  # The parser's own message would quote the file, tokens and all.
    if not isinstance(saved, dict):
        raise FilmroomError(f"{path} is damaged. Repair or remove it, and save your token again.")
    return saved


def _section(document: dict[str, Any], *keys: str) -> dict[str, Any]:
    for key in keys:
        inner = document.get(key)
        document = inner if isinstance(inner, dict) else {}
    return document


def _player_token(session: dict[str, Any]) -> object:
    cached = _section(session, "cache", str(session.get("active")))
    try:
        expires = datetime.fromisoformat(str(cached.get("expires_at")))
    except ValueError:
        return None
    live = expires.replace(tzinfo=expires.tzinfo or UTC) > datetime.now(UTC)
    return cached.get("token") if live else None
