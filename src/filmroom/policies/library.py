"""The lab's policy versions. Their builds are in the record, so a clone of the lab has them too."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Protocol, runtime_checkable

from pydantic import Field

from filmroom._util.files import read_json, remove, write_atomically
from filmroom._util.system import tell_once
from filmroom.errors import InputError, did_you_mean
from filmroom.plugin.engine import VersionedEngine
from filmroom.plugin.knobs import KnobSpec
from filmroom.plugin.protocol import Game
from filmroom.policies.files import declared_knobs, read_policy_file, write_policy_file
from filmroom.policies.folders import (
    builtin_knobs,
    entry_of,
    read_builtin_policy,
    write_builtin_policy,
)
from filmroom.policies.sources import StoredSources
from filmroom.policies.version import HOUSE, PolicyVersion
from filmroom.wire.documents import Document
from filmroom.wire.jobs import KnobValue, PolicyBuild
from filmroom.wire.snapshots import snapshot_digest

_SUFFIXES = (".toml", ".py")  # a description comes first: the Python file may be its source
_LABEL = re.compile(r'"([^"\s:]+):v(\d{1,9})"')


class StoredVersion(Document):
    """A version as the record holds it. Versions share the `snapshot` of their files."""

    name: str
    version: int
    owner: str
    build: PolicyBuild
    snapshot: str | None = Field(None, pattern="^[0-9a-f]+$")


def read_version(path: Path, sources: StoredSources) -> StoredVersion:
    """Reads a version's file in the record, together with its sources."""
    kept = StoredVersion.checked(read_json(path), path)
    if kept.snapshot is None:
        return kept
    keys = kept.model_dump()
    for part in ("program", "folder"):
        if keys["build"][part]:
            keys["build"][part]["snapshot"] = sources.read(kept.snapshot)
    return StoredVersion.checked(keys, path)


class VersionRegistry(Protocol):
    """What numbers policy versions: the local platform, or a remote one that they are sent to."""

    def add_policy(self, name: str, build: PolicyBuild, owner: str) -> PolicyVersion:
        """The version of `name` with this build: the existing one, or else a new one."""
        ...

    def policy(self, ref: str) -> PolicyVersion:
        """`name:vN`, or the newest version of `name`."""
        ...

    def policies(self) -> list[PolicyVersion]:
        """Every version."""
        ...


@runtime_checkable
class RestorableRegistry(VersionRegistry, Protocol):
    """A registry that lets the lab's record choose the numbers, as the local platform does."""

    def restore_policy(self, name: str, version: int, build: PolicyBuild, owner: str) -> None:
        """Makes `name:vN` mean this build, or raises `InputError` if it must mean another."""
        ...


def is_policy_file(ref: str) -> bool:
    """Whether a reference to a policy is a path, and not a name or a version."""
    return ref.lower().endswith(_SUFFIXES) or "/" in ref or ref in (".", "..")


def name_of(path: Path) -> str:
    """The name that a policy gets from its file or its folder."""
    return Path(os.path.abspath(path)).name if path.is_dir() else path.stem  # noqa: PTH100


def policy_file(folder: Path, name: str) -> Path | None:
    """The file or the folder of the policy with this name, if `folder` has one."""
    file = next((path for end in _SUFFIXES if (path := folder / f"{name}{end}").is_file()), None)
    if not (name and (folder / name).is_dir() and any((folder / name).glob("*.py"))):
        return file
    if file and file.suffix == ".py" and entry_of(folder / name):
        tell_once(f"{name} means {file}, and not the folder beside it. Remove one of the two.")
    return file or folder / name


class Policies:
    """Makes and finds versions."""

    def __init__(self, game: Game, registry: VersionRegistry, folder: Path) -> None:
        self._game, self._registry, self._folder = game, registry, folder
        self._sources = StoredSources(folder / "sources")
        self._house: dict[str, PolicyVersion] = {}

    def restore(self, engine: str | None = None) -> None:
        """Registers the house's versions, and the record's, each under its own number.

        From then on a bare house name means the version that came with `engine`, if one is given.
        """
        assert isinstance(self._registry, RestorableRegistry)
        known = {self._path(version): version for version in self.all()}
        for path in sorted(self._folder.glob("*.json")):
            if path not in known or not self._agrees(path, known[path].build):
                kept = read_version(path, self._sources)
                try:
                    self._registry.restore_policy(kept.name, kept.version, kept.build, kept.owner)
                except InputError as error:
                    raise InputError(
                        f"{path} does not fit this lab's store. {error} To keep this machine's "
                        "version, restore that file from git. To keep the record's, move the "
                        "folder .filmroom away: it has this machine's games, and is made anew."
                    ) from None
        if isinstance(built_in := self._game.engine, VersionedEngine):
            for each in built_in.versions:
                house = {n: self.add(n, b, HOUSE) for n, b in built_in.house_of(each).items()}
                self._house = house if each == engine else self._house
        for name, build in self._game.setup.house_policies().items():
            self.add(name, build, HOUSE)

    def _agrees(self, path: Path, build: PolicyBuild) -> bool:
        """Whether a file of the record holds this build. Its sources are known by their hash."""
        kept = StoredVersion.checked(read_json(path), path)
        if build.folder:
            return kept.build == build.without_files()
        if build.program is None or not build.program.snapshot:
            return kept.build == build and kept.snapshot is None
        bare = build.model_copy(
            update={"program": build.program.model_copy(update={"snapshot": {}})}
        )
        files = snapshot_digest(build.program.snapshot)
        return kept.build.digest == bare.digest and kept.snapshot == files

    def find(self, ref: str) -> PolicyVersion:
        """`name:vN`, or the newest version of `name`. A house name is the lab's own version."""
        return self._house.get(ref) or self._registry.policy(ref)

    def all(self) -> list[PolicyVersion]:
        return self._registry.policies()

    def add(self, name: str, build: PolicyBuild, owner: str = "me") -> PolicyVersion:
        """The version of `name` with this build: the existing one, or else the next."""
        if isinstance(self._registry, RestorableRegistry) and owner != HOUSE:
            self._skip_used_numbers(self._registry, name, build, owner)
        version = self._registry.add_policy(name, build, owner)
        if not self._path(version).exists():
            self._store(version, build, owner)
        return version

    def _skip_used_numbers(
        self, platform: RestorableRegistry, name: str, build: PolicyBuild, owner: str
    ) -> None:
        """Skips a version number that the record refers to, even if its file is missing."""
        last = self._last_numbers.get(name)
        if last and not (self._folder / f"{name}-v{last}.json").exists():
            known = [version for version in self.all() if version.name == name]
            if all(version.version < last and version.build != build for version in known):
                platform.restore_policy(name, last + 1, build, owner)

    @cached_property
    def _last_numbers(self) -> dict[str, int]:
        """By name, the highest version that the rest of the record refers to."""
        record, found = self._folder.parent, dict[str, int]()
        for pattern in ("*.json", "studies/*.json", "tests/*/registration.json"):
            for path in record.glob(pattern):
                for name, number in _LABEL.findall(path.read_text(errors="replace")):
                    found[name] = max(found.get(name, 0), int(number))
        return found

    def _store(self, version: PolicyVersion, build: PolicyBuild, owner: str) -> None:
        digest = None
        if build.folder:
            self._sources.keep(digest := build.folder.digest, build.folder.snapshot)
        elif build.program and (files := build.program.snapshot):
            self._sources.keep(digest := snapshot_digest(files), files)
        kept = StoredVersion(
            name=version.name, version=version.version, owner=owner, build=build, snapshot=digest
        )
        stored_apart = {"build": {"program": {"snapshot"}, "folder": {"snapshot"}}}
        text = kept.model_dump_json(indent=1, exclude=stored_apart, exclude_none=True)
        write_atomically(self._path(version), text + "\n")

    def _path(self, version: PolicyVersion) -> Path:
        return self._folder / f"{version.name}-v{version.version}.json"

    def add_file(
        self,
        path: Path,
        name: str | None = None,
        knobs: Mapping[str, KnobValue] | None = None,
        owner: str = "me",
    ) -> PolicyVersion:
        """A version from a file or a folder, named after it unless `name` is given."""
        return self.add(name or name_of(path), self.build_of(path, knobs), owner)

    def build_of(self, path: Path, knobs: Mapping[str, KnobValue] | None = None) -> PolicyBuild:
        """Reads a policy's file or folder, with these knobs set and the rest at their defaults."""
        is_process = path.suffix.lower() == ".toml"
        build = read_policy_file(path) if is_process else read_builtin_policy(path)
        specs = self._specs(build, str(path))
        values = {knob: spec.default for knob, spec in specs.items()} | build.knobs
        values |= _checked(knobs or {}, specs)
        return build.model_copy(update={"knobs": values})

    def check_out(self, name: str, build: PolicyBuild, folder: Path) -> Path:
        """Writes a build's files into a folder, and gives the path that `build_of` reads.

        Of its knob values, only those of constants are in the files.
        `build_of(path, build.knobs)` gives the build again.
        """
        if build.program:
            return write_policy_file(name, build, folder)
        if build.folder:
            remove(folder / name, inside=folder)
            write_builtin_policy(build, folder / name)
            return folder / name
        write_atomically(folder / f"{name}.py", build.source)
        return folder / f"{name}.py"

    def with_knobs(
        self,
        base: PolicyVersion,
        knobs: Mapping[str, KnobValue],
        name: str | None = None,
        owner: str | None = None,
    ) -> PolicyVersion:
        """The version that differs from `base` in these knobs alone."""
        values = base.build.knobs | _checked(knobs, self.specs(base))
        build = base.build.model_copy(update={"knobs": values})
        if name is None and build == base.build:
            return base
        if name is None and base.owner != HOUSE:
            return self.add(base.name, build, base.owner)
        return self.add(name or f"my-{base.name}", build, owner or "me")

    def specs(self, version: PolicyVersion) -> dict[str, KnobSpec]:
        return self.specs_of(version.build, version.label)

    def specs_of(self, build: PolicyBuild, label: str) -> dict[str, KnobSpec]:
        """The knobs that a build declares. `label` is for errors."""
        return self._specs(build, f"<{label}>")

    def _specs(self, build: PolicyBuild, filename: str) -> dict[str, KnobSpec]:
        if build.program is None:
            return builtin_knobs(self._game, build, filename)
        try:
            return {
                name: replace(spec, role=spec.role and self._game.role_named(spec.role))
                for name, spec in declared_knobs(build.program).items()
            }
        except InputError as error:
            raise InputError(f"{filename}: {error}") from None


def _checked(knobs: Mapping[str, KnobValue], specs: Mapping[str, KnobSpec]) -> dict[str, KnobValue]:
    """The values in their declared types, so that 1 and 1.0 are the same version."""
    checked: dict[str, KnobValue] = {}
    for name, value in knobs.items():
        if name not in specs:
            raise InputError(f"The policy declares no knob {name!r}. {did_you_mean(name, specs)}")
        if not specs[name].allows(value):
            raise InputError(f"The knob {name} must be {specs[name].range}, not {value!r}.")
        fractional = isinstance(specs[name].default, float) and not isinstance(value, str)
        checked[name] = float(value) if fractional else value
    return checked
