"""The versions in a lab's record, for a reader that must not open the lab's store."""

from pathlib import Path

from filmroom.errors import InputError
from filmroom.policies.library import read_version
from filmroom.policies.sources import StoredSources
from filmroom.policies.version import PolicyVersion
from filmroom.wire.ids import derive_id
from filmroom.wire.jobs import PolicyBuild


class RecordedVersions:
    """A `VersionRegistry` that only reads, and knows a version only by its whole label."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._sources = folder, StoredSources(folder / "sources")
        self._read: dict[Path, PolicyVersion] = {}

    def add_policy(self, name: str, build: PolicyBuild, owner: str) -> PolicyVersion:
        raise InputError(f"{name} has no version yet. Make one with `filmroom policy add`.")

    def policy(self, ref: str) -> PolicyVersion:
        path = self._folder / f"{ref.replace(':', '-')}.json"
        if path.parent != self._folder or not path.is_file():
            raise InputError(f"The lab's record has no version {ref!r}.")
        return self._version_in(path)

    def policies(self) -> list[PolicyVersion]:
        versions = map(self._version_in, self._folder.glob("*.json"))
        return sorted(versions, key=lambda version: (version.name, version.version))

    def _version_in(self, path: Path) -> PolicyVersion:
        if path not in self._read:
            kept = read_version(path, self._sources)
            name, number = kept.name, kept.version
            version_id = derive_id("policy version", name, number, kept.build.digest)
            self._read[path] = PolicyVersion(version_id, name, number, kept.owner, kept.build)
        return self._read[path]
