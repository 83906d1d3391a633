"""The SQL store: opening it, bringing its schema up to date, and taking turns to write."""

import hmac
import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock
from sqlalchemy.exc import DBAPIError

from filmroom.platform.errors import PlatformError, RejectedError
from filmroom.platform.local.tables import REVISION, clock

Record = sa.Row[*tuple[Any, ...]]

_BUSY_SECONDS = 60
_TICK = clock.update().values(revision=clock.c.revision + 1).returning(clock.c.revision)


class Store:
    """One database, shared by any number of threads and processes."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._path = path
        self._engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(path)),
            connect_args={"timeout": _BUSY_SECONDS},
            max_overflow=-1,
        )
        sa.event.listen(self._engine, "connect", _configure)
        if self._schema_revision() != REVISION:
            self._migrate()

    def sign(self, *facts: str | int) -> bytes:
        """A keyed hash of the facts. The key is random, and is made with the store."""
        return hmac.digest(self._secret, json.dumps(facts).encode(), "sha256")

    @cached_property
    def _secret(self) -> bytes:
        return bytes.fromhex(self.read(sa.select(clock.c.secret))[0].secret)

    def revision(self) -> int:
        """The number of the last write."""
        return int(self.read(sa.select(clock.c.revision))[0].revision)

    def read(self, query: sa.Executable) -> list[Record]:
        """The rows of one query."""
        with self._transaction() as connection:
            return list(connection.execute(query))

    @contextmanager
    def writing(self) -> Iterator[tuple[sa.Connection, int]]:
        """A transaction that no other writer overlaps, and its revision."""
        with self._transaction() as connection:
            yield connection, connection.execute(_TICK).scalar_one()

    def close(self) -> None:
        """Closes the idle connections."""
        self._engine.dispose()

    @contextmanager
    def _transaction(self) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as connection:
                yield connection
        except DBAPIError as error:
            raise PlatformError(f"Cannot use the store {self._path}: {error.orig}.") from error
        except UnicodeEncodeError:
            raise RejectedError("An id or a label is not valid Unicode text.") from None

    def _schema_revision(self) -> str | None:
        with self._transaction() as connection:
            if not sa.inspect(connection).has_table("alembic_version"):
                return None
            return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()

    def _migrate(self) -> None:
        # Alembic is slow to import, and a current store never needs it.
        from alembic import command
        from alembic.config import Config

        found = self._schema_revision()
        if found is not None and found > REVISION:
            raise PlatformError(
                f"The store {self._path} has format {found}, and this filmroom reads up to "
                f"{REVISION}. Upgrade filmroom."
            )
        config = Config()
        scripts = str(Path(__file__).with_name("migrations"))
        config.set_main_option("script_location", scripts.replace("%", "%%"))
        with FileLock(self._path.with_suffix(".lock")), self._transaction() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            # The driver would leave DDL outside the transaction, and a kill half of it done.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            config.attributes["connection"] = connection
            command.upgrade(config, REVISION)


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    # With WAL this survives any kill. A power cut may undo the last commits, but tears none.
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute("PRAGMA foreign_keys = ON")
