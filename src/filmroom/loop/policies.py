"""The lab's policy versions. Their builds are in the record, so a clone of the lab has them too."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from filmroom.errors import InputError, did_you_mean
from filmroom.files import read_json, read_text, write_atomically
from filmroom.games.protocol import Game, KnobSpec
from filmroom.platform.local import HOUSE, PolicyVersion
from filmroom.wire.documents import Document
from filmroom.wire.jobs import KnobValue, PolicyBuild


class KeptVersion(Document):
    """A version as the record holds it."""

    name: str
    version: int
    owner: str
    build: PolicyBuild


class Register(Protocol):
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


def is_policy_file(ref: str) -> bool:
    """Whether a reference to a policy is a path, and not a name or a version."""
    return ref.endswith(".py")


def policy_file(folder: Path, name: str) -> Path | None:
    """The file of the policy with this name, if the folder has one."""
    return path if (path := folder / f"{name}.py").is_file() else None


class Policies:
    """Makes and finds versions."""

    def __init__(self, game: Game, register: Register, folder: Path) -> None:
        self._game, self._register, self._folder = game, register, folder

    def restore(self) -> None:
        """Registers the house's versions, and any in the record that the store lacks."""
        known = {self._path(version) for version in self.all()}
        missing = [
            KeptVersion.checked(read_json(path), path)
            for path in set(self._folder.glob("*.json")) - known
        ]
        for kept in sorted(missing, key=lambda kept: kept.version):
            self._register.add_policy(kept.name, kept.build, kept.owner)
        for name, build in self._game.house_policies().items():
            self.add(name, build, HOUSE)

    def find(self, ref: str) -> PolicyVersion:
        """`name:vN`, or the newest version of `name`."""
        return self._register.policy(ref)

    def all(self) -> list[PolicyVersion]:
        return self._register.policies()

    def add(self, name: str, build: PolicyBuild, owner: str = "me") -> PolicyVersion:
        """The version of `name` with this build: the existing one, or else the next."""
        version = self._register.add_policy(name, build, owner)
        if not self._path(version).exists():
            kept = KeptVersion(name=name, version=version.version, owner=owner, build=build)
            write_atomically(self._path(version), kept.model_dump_json(indent=1) + "\n")
        return version

    def _path(self, version: PolicyVersion) -> Path:
        return self._folder / f"{version.name}-v{version.version}.json"

    def add_file(
        self,
        path: Path,
        name: str | None = None,
        knobs: Mapping[str, KnobValue] | None = None,
        owner: str = "me",
    ) -> PolicyVersion:
        """A version from a source file, named after the file unless `name` is given."""
        return self.add(name or path.stem, self.build_of(path, knobs), owner)

    def build_of(self, path: Path, knobs: Mapping[str, KnobValue] | None = None) -> PolicyBuild:
        """What a policy's file holds now, with these knobs set and the rest at their defaults."""
        source = read_text(path)
        specs = self._game.knobs(source, str(path))
        values = {knob: spec.default for knob, spec in specs.items()} | _checked(knobs or {}, specs)
        return PolicyBuild(source=source, knobs=values)

    def check_out(self, name: str, build: PolicyBuild, folder: Path) -> Path:
        """Writes a build's files into a folder, and gives the one that `build_of` reads."""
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
        return self._game.knobs(build.source, f"<{label}>")


def _checked(knobs: Mapping[str, KnobValue], specs: Mapping[str, KnobSpec]) -> dict[str, KnobValue]:
    """The values in their declared types, so that 1 and 1.0 are the same version."""
    checked: dict[str, KnobValue] = {}
    for name, value in knobs.items():
        if name not in specs:
            raise InputError(f"The policy declares no knob {name!r}. {did_you_mean(name, specs)}")
        if not specs[name].allows(value):
            raise InputError(f"The knob {name} must be {specs[name].range}, not {value!r}.")
        checked[name] = float(value) if isinstance(specs[name].default, float) else value
    return checked
