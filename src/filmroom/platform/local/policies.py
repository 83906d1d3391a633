"""The registry of policy versions. A version that has played never changes."""

import time
from difflib import get_close_matches
from uuid import UUID

import sqlalchemy as sa

from filmroom.errors import InputError
from filmroom.platform.local.store import Store, StoreRow
from filmroom.platform.local.tables import appearances, owner_visible, policy_files, policy_versions
from filmroom.platform.refs import as_uuid, split_policy_ref
from filmroom.policies.version import PolicyVersion
from filmroom.wire.ids import check_name, derive_id
from filmroom.wire.jobs import PolicyBuild
from filmroom.wire.programs import SourceFile
from filmroom.wire.snapshots import content_of, file_with, join_large_files, split_large_files


class PolicyRegistry:
    """Adds and finds policy versions."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._by_label: dict[str, PolicyVersion] = {}
        self._large: dict[str, SourceFile] = {}

    def add(self, name: str, build: PolicyBuild, owner: str) -> PolicyVersion:
        """The version of `name` with this build: the existing one, else the next."""
        check_name(name, "policy")
        check_name(owner, "user")
        if as_uuid(name):
            raise InputError(f"{name!r} cannot be a policy name, because it reads as a version id.")
        digest = build.digest
        columns = policy_versions.c
        history = sa.select(columns.version, columns.owner, columns.digest).where(
            columns.name == name
        )
        version = _version_with(digest, name, owner, self._store.read(history))
        if version is None:
            with self._store.writing() as (connection, _):
                earlier = list(connection.execute(history))
                version = _version_with(digest, name, owner, earlier)
                if version is None:
                    version = max((record.version for record in earlier), default=0) + 1
                    _insert(connection, name, version, build, owner)
        return self.find(f"{name}:v{version}")

    def restore(self, name: str, version: int, build: PolicyBuild, owner: str) -> None:
        """Registers a build under a given version number, unless another build has played as it."""
        check_name(name, "policy")
        check_name(owner, "user")
        columns, digest = policy_versions.c, build.digest
        same_number_or_build = sa.or_(columns.version == version, columns.digest == digest)
        clashes = sa.select(columns.id, columns.version, columns.digest)
        with self._store.writing() as (connection, _):
            for clash in list(
                connection.execute(clashes.where(columns.name == name, same_number_or_build))
            ):
                if (clash.version, clash.digest) == (version, digest):
                    return
                games = sa.select(appearances).where(appearances.c.policy_version_id == clash.id)
                if clash.version != version:
                    raise InputError(
                        f"{name}:v{version} is the same build as {name}:v{clash.version}."
                    )
                if connection.execute(games.limit(1)).first():
                    raise InputError(f"Another build has played here as {name}:v{version}.")
                connection.execute(policy_versions.delete().where(columns.id == clash.id))
            _insert(connection, name, version, build, owner)
        self._by_label.pop(f"{name}:v{version}", None)

    def find(self, ref: str) -> PolicyVersion:
        """The version that `name`, `name:vN`, `name:N` or a UUID names. A bare name: the newest."""
        if known := self._by_label.get(ref):
            return known
        columns = policy_versions.c
        name, version = split_policy_ref(ref)
        version_id = as_uuid(ref)
        query = sa.select(policy_versions).order_by(columns.version.desc()).limit(1)
        query = query.where(columns.id == str(version_id) if version_id else columns.name == name)
        if version is not None:
            query = query.where(columns.version == version)
        if found := self._store.read(query):
            return self._remember(found[0])
        raise InputError(f"There is no policy {ref!r}. {self._hint(name)}")

    def all(self) -> list[PolicyVersion]:
        """Every version, by name and then by number."""
        versions = map(self._remember, self._store.read(sa.select(policy_versions)))
        return sorted(versions, key=lambda found: (found.name, found.version))

    def owner_visible(self) -> set[str]:
        """The names of the policies that other users' private batches may not seat."""
        return {record.name for record in self._store.read(sa.select(owner_visible))}

    def set_owner_visible(self, name: str, is_on: bool) -> None:
        with self._store.writing() as (connection, _):
            connection.execute(owner_visible.delete().where(owner_visible.c.name == name))
            if is_on:
                connection.execute(owner_visible.insert().values(name=name))

    def _remember(self, record: StoreRow) -> PolicyVersion:
        keys = record.build
        if folder := keys.get("folder"):
            files = join_large_files(folder["snapshot"], self._large_file)
            keys = keys | {"folder": folder | {"snapshot": files}}
        build = PolicyBuild.model_validate(keys)
        found = PolicyVersion(UUID(record.id), record.name, record.version, record.owner, build)
        return self._by_label.setdefault(found.label, found)

    def _large_file(self, sha256: str) -> SourceFile:
        if sha256 not in self._large:
            [row] = self._store.read(sa.select(policy_files).where(policy_files.c.sha256 == sha256))
            self._large[sha256] = file_with(row.content, False)
        return self._large[sha256]

    def _hint(self, name: str) -> str:
        newest = {version.name.lower(): version.label for version in self.all()}
        if nearest := get_close_matches(name.lower(), newest, n=1):
            return f"Did you mean {newest[nearest[0]]}?"
        return "`filmroom policy list` shows those that are registered."


def _insert(
    connection: sa.Connection, name: str, version: int, build: PolicyBuild, owner: str
) -> None:
    digest, keys = build.digest, build.without_files().model_dump()
    if build.folder:
        keys["folder"]["snapshot"], large = split_large_files(build.folder.snapshot)
        stored = sa.select(policy_files.c.sha256).where(policy_files.c.sha256.in_(large))
        for sha256 in large.keys() - set(connection.scalars(stored)):
            content = content_of(large[sha256])
            connection.execute(policy_files.insert().values(sha256=sha256, content=content))
    insertion = policy_versions.insert().values(
        id=str(derive_id("policy version", name, version, digest)),
        name=name,
        version=version,
        owner=owner,
        digest=digest,
        build=keys,
        created_at=time.time(),
    )
    connection.execute(insertion)


def _version_with(digest: str, name: str, owner: str, history: list[StoreRow]) -> int | None:
    if history and history[0].owner != owner:
        raise InputError(
            f"The policy name {name!r} belongs to {history[0].owner}. Choose another name."
        )
    return next((record.version for record in history if record.digest == digest), None)
