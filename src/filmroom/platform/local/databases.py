"""The databases that can hold the store, and the few things that they do differently."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Protocol

import sqlalchemy as sa
from filelock import FileLock
from pydantic_core import from_json

from filmroom._util.extras import require_extra
from filmroom._util.system import tell_once, unsafe_store_warning
from filmroom.errors import InputError

_BUSY_SECONDS = 60
_CONNECT_SECONDS = 10
_MIGRATION_LOCK = 0x66696C6D


class Database(Protocol):
    """An engine, and a `name` for messages that holds no secret."""

    name: str
    engine: sa.Engine

    def now(self) -> sa.ColumnElement[float]:
        """The time in seconds, by a clock that all who share the store agree on."""
        ...

    def migrating(self, connection: sa.Connection) -> AbstractContextManager[None]:
        """A context in which this transaction alone changes the schema, whole or not at all."""
        ...


class Sqlite:
    """A file, for the processes of one machine."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        if warning := unsafe_store_warning(path):
            tell_once(f"Warning: {warning}")
        self.name, self._lock = str(path), path.with_suffix(".lock")
        self.engine = sa.create_engine(
            sa.URL.create("sqlite", database=self.name),
            connect_args={"timeout": _BUSY_SECONDS},
            max_overflow=-1,
            json_deserializer=_parsed,
        )
        sa.event.listen(self.engine, "connect", _configure_sqlite)

    def now(self) -> sa.ColumnElement[float]:
        return sa.literal(time.time())

    @contextmanager
    def migrating(self, connection: sa.Connection) -> Iterator[None]:
        with FileLock(self._lock):
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            # The driver would leave DDL outside the transaction, and a kill half of it done.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield


class Postgres:
    """A server, for any number of machines. libpq finds the password, so it is never held here."""

    def __init__(self, address: str) -> None:
        url = _checked(address)
        require_extra("psycopg", "postgres")
        self.name = url.set(query={}).render_as_string()
        self.engine = sa.create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args={
                "connect_timeout": url.query.get("connect_timeout", _CONNECT_SECONDS),
                "prepare_threshold": None,  # a plan made for an empty queue is slow on a full one
            },
            pool_pre_ping=True,
            pool_size=10,
            json_deserializer=_parsed,
        )
        sa.event.listen(self.engine, "connect", _configure_postgres)

    def now(self) -> sa.ColumnElement[float]:
        return sa.cast(sa.extract("epoch", sa.func.clock_timestamp()), sa.Double)

    @contextmanager
    def migrating(self, connection: sa.Connection) -> Iterator[None]:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        yield


def _checked(address: str) -> sa.URL:
    # No message repeats the address: a mistyped one may hold a password anywhere.
    try:
        url = sa.make_url(address)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise InputError(
            'Write the setting `store` as "postgresql://USER@HOST:PORT/DATABASE", '
            "or leave it out for SQLite."
        )
    if url.password is not None or any("password" in key.lower() for key in url.query):
        raise InputError(
            "The setting `store` holds a password, and filmroom.toml is meant for git. "
            "Take it out, and set PGPASSWORD or use ~/.pgpass."
        )
    return url


def _parsed(text: str | bytes) -> Any:
    try:
        return from_json(text)
    except ValueError:  # the quick parser refuses half a surrogate pair, which an error may quote
        return json.loads(text)


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # With WAL this survives any kill. A power cut may undo the last commits, but corrupts none.
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute("PRAGMA foreign_keys = ON")


def _configure_postgres(connection: Any, _record: object) -> None:
    # Only one transaction writes at a time, so a frozen one must not block the rest for ever.
    connection.execute(
        f"SET idle_in_transaction_session_timeout = '{_BUSY_SECONDS // 2}s';"
        f"SET lock_timeout = '{_BUSY_SECONDS}s'"
    )
    connection.commit()
