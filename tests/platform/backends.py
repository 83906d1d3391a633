"""Fixtures for the stores and object stores beyond the default ones. Each server starts once."""

import atexit
import uuid
from contextlib import ExitStack
from functools import cache
from importlib.util import find_spec

import pytest

from tests.conftest import require
from tests.platform import services


@cache
def _started(server):
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(server())


@pytest.fixture
def postgres(monkeypatch):
    """The address of a new store, with its password in the environment."""
    require(find_spec("psycopg"), "needs the postgres extra")
    require(services.postgres_folder(), "needs PostgreSQL's server programs")
    monkeypatch.setenv("PGPASSWORD", services.PASSWORD)
    return _started(services.postgres_server)()


@pytest.fixture
def s3(monkeypatch):
    """The address of a new prefix in a bucket, with its server and keys in the environment."""
    require(find_spec("obstore") and find_spec("moto"), "needs the s3 extra, and moto")
    for name, value in _started(services.s3_server).items():
        monkeypatch.setenv(name, value)
    return f"s3://{services.BUCKET}/labs/{uuid.uuid4().hex}"


@pytest.fixture(params=["sqlite", "postgres"])
def any_store(request):
    return request.getfixturevalue("postgres") if request.param == "postgres" else None
