"""The store's guarantees on SQLite and PostgreSQL, and what a shared one refuses."""

import dataclasses
import json
import random
import subprocess
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from filmroom.errors import FilmroomError, InputError
from filmroom.platform.errors import PlatformError
from filmroom.platform.local import store as store_module
from filmroom.platform.local import tables
from filmroom.platform.local.databases import Postgres, Sqlite
from filmroom.platform.local.policies import PolicyRegistry
from filmroom.platform.local.store import Store
from filmroom.wire.jobs import PolicyBuild, PolicyFolder
from filmroom.wire.snapshots import file_with
from tests.platform.services import free_port
from tests.platform.toy import GAME, open_platform, played


@pytest.fixture
def open_store(any_store, tmp_path):
    return lambda: closing(Store(Postgres(any_store) if any_store else Sqlite(tmp_path / "s.db")))


def test_the_migrations_build_exactly_the_declared_tables(open_store):
    with open_store() as store, store.writing() as (connection, _):
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == tables.REVISION
        assert compare_metadata(context, tables.metadata) == []


def test_an_older_store_is_upgraded_and_keeps_its_key(open_store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(store_module, "REVISION", "0001")
        with open_store() as old:
            signed = old.sign("x")
    with open_store() as store:
        assert (store.sign("x"), store.read(sa.select(tables.leases))) == (signed, [])


@pytest.mark.parametrize("newer", ["9999", "0001a", "+x"])
def test_a_store_of_an_unknown_format_is_refused_by_name(open_store, newer):
    with open_store() as store:
        store.note(sa.text("UPDATE alembic_version SET version_num = :v").bindparams(v=newer))
    with pytest.raises(PlatformError) as refused:
        open_store()
    assert f"{store.name} has format {newer}," in str(refused.value)
    assert "Upgrade filmroom" in str(refused.value)


def test_those_who_open_a_new_store_at_once_take_turns(open_store):
    def write(_):
        with open_store() as store:
            revisions = []
            for _ in range(10):
                with store.writing() as (_, revision):
                    revisions.append(revision)
            return store.sign("x"), revisions

    with ThreadPoolExecutor(4) as threads:
        keys, revisions = zip(*threads.map(write, range(4)), strict=True)
    assert len(set(keys)) == 1
    assert sorted(each for some in revisions for each in some) == list(range(1, 41))


def test_a_write_that_raises_leaves_nothing(open_store):
    with open_store() as store:
        with pytest.raises(KeyboardInterrupt), store.writing() as (connection, _):
            connection.execute(tables.leases.insert().values(id="a", expires_at=1))
            raise KeyboardInterrupt
        assert (store.revision(), store.read(sa.select(tables.leases))) == (0, [])


def test_a_connection_that_the_server_dropped_is_replaced(postgres):
    with closing(Store(Postgres(postgres))) as store, closing(Store(Postgres(postgres))) as other:
        [[backend]] = store.read(sa.select(sa.func.pg_backend_pid()))
        assert other.read(sa.select(sa.func.pg_terminate_backend(backend, 10_000))) == [(True,)]
        assert store.revision() == 0


def test_a_current_store_opens_without_alembic(local, tmp_path, request):
    script = (
        "import pathlib, sys; from tests.platform.toy import open_platform;"
        "open_platform(pathlib.Path(sys.argv[1])); sys.exit('alembic' in sys.modules)"
    )
    command = [sys.executable, "-c", script, tmp_path / "platform"]
    assert subprocess.run(command, cwd=request.config.rootpath).returncode == 0


def test_a_broken_store_is_refused_by_name(tmp_path):
    (tmp_path / "store.db").write_text(json.dumps(["not a database"] * 100))
    with pytest.raises(PlatformError, match=r"store\.db: file is not a database"):
        open_platform(tmp_path)


def test_no_password_is_taken_from_the_address_or_shown(postgres, tmp_path, monkeypatch):
    secret = "hunter2"
    monkeypatch.setenv("PGPASSWORD", secret)
    for address, cause in {
        postgres: "password authentication failed",
        postgres.replace("@", f":{secret}@"): "set PGPASSWORD",
        postgres.replace("@", f":{secret}/x@"): "set PGPASSWORD",
        f"{postgres}&password={secret}": "set PGPASSWORD",
        f"host=127.0.0.1 password={secret}": "postgresql://USER@HOST",
        f"postgresql://127.0.0.1:{free_port()}/lab": r"127\.0\.0\.1.*refused",
    }.items():
        with pytest.raises(FilmroomError, match=cause) as refused:
            open_platform(tmp_path, store=address)
        assert secret not in "".join(traceback.format_exception(refused.value))


def test_a_shared_store_has_one_game_and_one_place_for_files(postgres, tmp_path):
    shared = {"store": postgres, "objects": tmp_path / "shared"}
    with closing(open_platform(tmp_path / "a", **shared)) as first:
        episode = played(first, 1).episodes[0].id
    with closing(open_platform(tmp_path / "b", **shared)) as second:
        assert second.player_log(episode, 0) == b"secret of mine:v1\n"
    with pytest.raises(InputError, match=r"first kept its files in file:.*/shared"):
        open_platform(tmp_path / "b", store=postgres)
    with pytest.raises(InputError, match="is for toy, not chess"):
        open_platform(tmp_path / "b", game=dataclasses.replace(GAME, name="chess"), **shared)


def test_weights_that_many_versions_share_are_stored_once(open_store):
    weights = file_with(random.Random(0).randbytes(400_000), False)
    builds = [
        PolicyBuild(folder=PolicyFolder.of("policy.py", {"policy.py": code, "w.bin": weights}))
        for code in (file_with(b"# one", False), file_with(b"# two", False))
    ]
    with open_store() as store:
        for build in builds:
            PolicyRegistry(store).add("bot", build, "me")
        assert [version.build for version in PolicyRegistry(store).all()] == builds
        assert len(store.read(sa.select(tables.policy_files))) == 1
        assert (
            len(json.dumps([r.build for r in store.read(sa.select(tables.policy_versions))])) < 2000
        )
