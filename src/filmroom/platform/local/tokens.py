"""The access tokens of the HTTP server. Only their hashes are stored."""

import hashlib
import hmac
import re
import secrets
import time
from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from filmroom.errors import InputError
from filmroom.platform.local.episode import as_time
from filmroom.platform.local.store import Store
from filmroom.platform.local.tables import tokens
from filmroom.wire.ids import check_name

SESSION_PREFIX = "ply_"
"""How a player's token starts, here as on Softmax."""

_LIVE = tokens.c.revoked_at.is_(None)
_SESSION = re.compile(rf"{SESSION_PREFIX}(flm_[0-9a-f]+)_([0-9]{{1,12}})_[0-9a-f]+")


@dataclass(frozen=True)
class TokenInfo:
    """What may be shown of a token. Its `id` is the token's own first characters."""

    id: str
    user: str
    created_at: datetime
    revoked_at: datetime | None


class Tokens:
    """Makes, checks and revokes tokens. A change counts at once, in a running server too."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def create(self, user: str) -> str:
        """A new token for a user. It cannot be read back later."""
        check_name(user, "user")
        token_id = f"flm_{secrets.token_hex(6)}"
        token = f"{token_id}_{secrets.token_hex(24)}"
        with self._store.writing() as (connection, _):
            connection.execute(
                tokens.insert().values(
                    id=token_id, sha256=_hash(token), user_name=user, created_at=time.time()
                )
            )
        return token

    def session(self, token: str, expires_at: int) -> str:
        """A player's token. It is signed and not stored, and ends when `token` is revoked."""
        return self._session(token.rpartition("_")[0], expires_at)

    def _session(self, token_id: str, expires_at: int) -> str:
        signature = self._store.sign("player session", token_id, expires_at).hex()
        return f"{SESSION_PREFIX}{token_id}_{expires_at}_{signature}"

    def user_of(self, token: str) -> str | None:
        """Returns the user of a token, or None if it is unknown, revoked or expired."""
        chosen = tokens.c.sha256 == _hash(token)
        if session := _SESSION.fullmatch(token):
            token_id, expires_at = session[1], int(session[2])
            is_ours = hmac.compare_digest(token, self._session(token_id, expires_at))
            if not is_ours or expires_at <= time.time():
                return None
            chosen = tokens.c.id == token_id
        query = sa.select(tokens.c.user_name).where(chosen, _LIVE)
        return next((record.user_name for record in self._store.read(query)), None)

    def admits(self, user: str) -> bool:
        """Whether a user has any live token."""
        query = sa.select(tokens.c.id).where(tokens.c.user_name == user, _LIVE)
        return bool(self._store.read(query.limit(1)))

    def all(self) -> list[TokenInfo]:
        """Every token, revoked ones too, the oldest first."""
        return [
            TokenInfo(
                record.id,
                record.user_name,
                datetime.fromtimestamp(record.created_at, UTC),
                as_time(record.revoked_at),
            )
            for record in self._store.read(sa.select(tokens).order_by(tokens.c.created_at))
        ]

    def revoke(self, which: str) -> list[str]:
        """Revokes a token, given whole or by its id, or all of a user's. Returns their ids."""
        columns = tokens.c
        chosen = (columns.id == which) | (columns.sha256 == _hash(which))
        with self._store.writing() as (connection, _):
            revoked = connection.scalars(
                tokens.update()
                .where(chosen | (columns.user_name == which), _LIVE)
                .values(revoked_at=time.time())
                .returning(columns.id)
            ).all()
        if not revoked:
            raise InputError("No live token has that id or user. `filmroom token list` shows them.")
        return sorted(revoked)


def _hash(token: str) -> str:
    # A token is 192 random bits, so a slow or salted hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
