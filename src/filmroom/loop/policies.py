"""The lab's policy versions. Their builds are in the record, so a clone of the lab has them too."""

from collections.abc import Mapping
from pathlib import Path

from filmroom.errors import InputError, did_you_mean
from filmroom.files import read_json, read_text, write_atomically
from filmroom.games.protocol import Game, KnobSpec
from filmroom.loop.documents import Document
from filmroom.platform.local import HOUSE, LocalPlatform, PolicyVersion
from filmroom.wire.jobs import KnobValue, PolicyBuild


class _KeptVersion(Document):
    name: str
    version: int
    owner: str
    build: PolicyBuild


class Policies:
    """Makes and finds versions. Opening it registers the house's, and any that the store lacks."""

    def __init__(self, game: Game, platform: LocalPlatform, folder: Path) -> None:
        self._game, self.platform, self._folder = game, platform, folder
        known = {self._path(version) for version in platform.policies()}
        missing = [
            _KeptVersion.checked(read_json(path), path)
            for path in set(folder.glob("*.json")) - known
        ]
        for kept in sorted(missing, key=lambda kept: kept.version):
            platform.add_policy(kept.name, kept.build, kept.owner)
        for name, build in game.house_policies().items():
            self.add(name, build, HOUSE)

    def find(self, ref: str) -> PolicyVersion:
        """`name:vN`, or the newest version of `name`."""
        return self.platform.policy(ref)

    def all(self) -> list[PolicyVersion]:
        return self.platform.policies()

    def add(self, name: str, build: PolicyBuild, owner: str = "me") -> PolicyVersion:
        """The version of `name` with this build: the existing one, or else the next."""
        version = self.platform.add_policy(name, build, owner)
        if not self._path(version).exists():
            kept = _KeptVersion(name=name, version=version.version, owner=owner, build=build)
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
        source = read_text(path)
        specs = self._game.knobs(source, str(path))
        values = {knob: spec.default for knob, spec in specs.items()} | _checked(knobs or {}, specs)
        build = PolicyBuild(source=source, knobs=values)
        return self.add(name or path.stem, build, owner)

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
        return self._game.knobs(version.build.source, f"<{version.label}>")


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
