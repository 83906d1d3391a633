"""The access tokens of the HTTP server. Only their hashes are stored."""

import hashlib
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

_LIVE = tokens.c.revoked_at.is_(None)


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

    def user_of(self, token: str) -> str | None:
        """Returns the user of a token, or None if it is unknown or revoked."""
        query = sa.select(tokens.c.user_name).where(tokens.c.sha256 == _hash(token), _LIVE)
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
