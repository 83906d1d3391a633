"""The credentials file that filmroom shares with the official CLI."""

import os
import re
import shlex
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import yaml

from filmroom._util.files import read_text, write_atomically
from filmroom.errors import FilmroomError, InputError
from filmroom.platform.errors import SessionExpiredError, UnauthorizedError

DEFAULT_SERVER = "https://softmax.com/api"

_TOKEN = re.compile(r"[!-~]+")


@dataclass(frozen=True)
class Login:
    """A token. A player's lasts until `expires_at`, and a user's has neither of the two."""

    token: str = field(repr=False)
    player: str | None = None
    expires_at: datetime | None = None

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= datetime.now(UTC)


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


def player_command(server: str, player: str | None) -> str:
    """Returns the official command that acts as this player from now on, or else as the user."""
    words = ["coworld", "player", *(("use", player) if player else ("unset",))]
    is_default = server_key(server) == DEFAULT_SERVER
    return shlex.join(words if is_default else [*words, "--server", server_key(server)])


def session_ended(server: str, player: str) -> SessionExpiredError:
    return SessionExpiredError(
        f"The session of the player {player} has ended. Renew it with "
        f"`{player_command(server, player)}`, and run this again. "
        f"To act as your user instead, run `{player_command(server, None)}`."
    )


def load_login(server: str) -> Login:
    """Returns the active player's session on this server, or else the user's token.

    Raises:
        SessionExpiredError: A player is active, and its session is over. The official CLI
            then acts as the user, who cannot see that player's private batches.
    """
    session = _section(_read(), "player_sessions", server_key(server))
    if not session.get("active"):
        return Login(load_user_token(server))
    player = str(session["active"])
    cached = _section(session, "cache", player)
    try:
        expires = datetime.fromisoformat(str(cached.get("expires_at")))
    except ValueError:
        raise session_ended(server, player) from None
    token = _checked(cached.get("token"))
    login = Login(token or "", player, expires.replace(tzinfo=expires.tzinfo or UTC))
    if not token or login.has_expired:
        raise session_ended(server, player)
    return login


def load_user_token(server: str) -> str:
    """Returns the user's own token for this server."""
    key = server_key(server)
    if token := _checked(_section(_read(), "tokens").get(key)):
        return token
    raise UnauthorizedError(f"No token is saved for {key}.\n{sign_in_advice(server)}")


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


def _checked(token: object) -> str | None:
    return token.strip() if isinstance(token, str) and _TOKEN.fullmatch(token.strip()) else None
