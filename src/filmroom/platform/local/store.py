"""The SQL store: opening it, bringing its schema up to date, and ordering its writes."""

import hmac
import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import DataError, DBAPIError

from filmroom.platform.errors import PlatformError, RejectedError
from filmroom.platform.local.databases import Database
from filmroom.platform.local.tables import REVISION, clock

StoreRow = sa.Row[*tuple[Any, ...]]

_MIGRATING = threading.Lock()  # Alembic keeps its context in globals
_NEXT_REVISION = clock.update().values(revision=clock.c.revision + 1).returning(clock.c.revision)


class Store:
    """One database, shared by any number of threads and processes."""

    def __init__(self, database: Database) -> None:
        self.name, self.now = database.name, database.now
        self._database, self._engine = database, database.engine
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

    def read(self, query: sa.Executable) -> list[StoreRow]:
        """The rows of one query."""
        with self._transaction() as connection:
            return list(connection.execute(query))

    @contextmanager
    def writing(self) -> Iterator[tuple[sa.Connection, int]]:
        """A transaction that no other writer overlaps, and its revision."""
        with self._transaction() as connection:
            yield connection, connection.execute(_NEXT_REVISION).scalar_one()

    def note(self, change: sa.Executable) -> None:
        """Makes a change that the feed does not show, such as renewing a lease."""
        with self._transaction() as connection:
            connection.execute(change)

    def close(self) -> None:
        """Closes the idle connections."""
        self._engine.dispose()

    @contextmanager
    def _transaction(self) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as connection:
                yield connection
        except DataError as error:
            raise RejectedError(f"The store cannot hold a value: {_reason(error)}.") from None
        except DBAPIError as error:
            reason = _reason(error)
            message = f"Cannot use the store {self.name}: {reason}."
            if getattr(error.orig, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_IOERR:
                message += " The disk may be full: free some space and run this again."
            raise PlatformError(message) from None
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

        scripts = Path(__file__).with_name("migrations")
        known = {path.name.partition("_")[0] for path in scripts.glob("versions/*.py")}
        if (found := self._schema_revision()) is not None and found not in known:
            raise PlatformError(
                f"The store {self.name} has format {found}, and this filmroom reads up to "
                f"{REVISION}. Upgrade filmroom."
            )
        config = Config()
        config.set_main_option("script_location", str(scripts).replace("%", "%%"))
        with _MIGRATING, self._transaction() as connection, self._database.migrating(connection):
            config.attributes["connection"] = connection
            command.upgrade(config, REVISION)


def _reason(error: DBAPIError) -> str:
    return str(error.orig).partition("\n")[0].rstrip(".")
