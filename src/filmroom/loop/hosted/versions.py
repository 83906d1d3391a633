"""Policy versions on a remote platform. The lab keeps each one's id, and the code of its own."""

import json
import re
import tempfile
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from uuid import UUID

from filmroom._util.files import read_json, write_atomically
from filmroom.errors import FilmroomError, InputError
from filmroom.loop.commands import Commands
from filmroom.loop.settings import HostedSettings
from filmroom.platform.remote import RemotePlatform
from filmroom.plugin.knobs import KnobSpec
from filmroom.plugin.protocol import Game
from filmroom.policies.library import Policies
from filmroom.policies.version import PolicyVersion
from filmroom.wire.catalog import PolicyVersionRow
from filmroom.wire.documents import Document
from filmroom.wire.jobs import KnobValue, PolicyBuild
from filmroom.wire.league import Division

ME, RIVAL = "me", "rival"
_LABEL = re.compile(r"\w[\w.-]*:v\d+")


class SavedVersion(Document):
    """The lab's note of a version on the platform. The last three fields are for its uploads."""

    id: UUID
    name: str
    version: int
    owner: str
    asked_name: str | None = None
    code: str | None = None
    knobs: dict[str, KnobValue] | None = None


class HostedRegistry:
    """A `VersionRegistry` of the platform's versions. Only `keep` changes anything."""

    def __init__(
        self,
        connect: Callable[[], RemotePlatform],
        folder: Path,
        game: str,
        settings: HostedSettings,
    ) -> None:
        self._connect, self._folder, self._game, self._settings = connect, folder, game, settings
        self._known: dict[Path, tuple[SavedVersion, PolicyVersion]] = {}

    @cached_property
    def platform(self) -> RemotePlatform:
        return self._connect()

    @cached_property
    def division(self) -> Division:
        """Where the opponents come from, and whose game is played."""
        chosen = self._settings
        return self.platform.leagues.division(self._game, chosen.league, chosen.division)

    def add_policy(self, name: str, build: PolicyBuild, owner: str) -> PolicyVersion:
        """Returns the upload of this build, or else a placeholder with the version number 0."""
        uploads = (v for saved, v in self._all() if saved.asked_name == name and v.build == build)
        return next(uploads, None) or PolicyVersion(UUID(int=0), name, 0, ME, build)

    def policy(self, ref: str) -> PolicyVersion:
        """Returns the version `name:vN`, an id, or the newest `name`. The user's own is first."""
        if known := next((v for v in self.policies() if ref in (v.label, str(v.id))), None):
            return known
        for owner in (ME, RIVAL):
            if row := self.platform.leagues.version(ref, mine=owner == ME):
                return self.keep(row, owner)
        raise InputError(f"{self.platform.address} has no policy {ref!r} that you can see.")

    def policies(self) -> list[PolicyVersion]:
        """Returns the versions that the lab has used."""
        return sorted((v for _, v in self._all()), key=lambda v: (v.name, v.version))

    def leaders(self, count: int) -> list[PolicyVersion]:
        """Returns the best of other people's champions."""
        if not (rows := self.platform.leagues.leaders(self.division, count)):
            raise FilmroomError(f"Nobody else is on the leaderboard of {self.division.name}.")
        return [self.keep(row, RIVAL) for row in rows]

    def keep(
        self, row: PolicyVersionRow, owner: str, upload: tuple[str, PolicyBuild] | None = None
    ) -> PolicyVersion:
        """Saves a version in the record, with the name and the build that it was uploaded from."""
        saved = SavedVersion(id=row.id, name=row.name, version=row.version, owner=owner)
        if upload:
            name, build = upload
            code = build.model_dump_json(indent=1, exclude={"knobs"}, exclude_none=True)
            write_atomically(self._code_path(build.code_digest), code + "\n")
            keys = {"asked_name": name, "code": build.code_digest, "knobs": build.knobs}
            saved = saved.model_copy(update=keys)
        path = self._folder / f"{row.id}.json"
        if upload or not path.exists():
            write_atomically(path, saved.model_dump_json(indent=1, exclude_none=True) + "\n")
            self._known.pop(path, None)
        return next(version for version in self.policies() if version.id == row.id)

    def _all(self) -> list[tuple[SavedVersion, PolicyVersion]]:
        for path in set(self._folder.glob("*.json")) - self._known.keys():
            saved = SavedVersion.checked(read_json(path), path)
            # With no code to tell them apart, versions differ by their ids.
            keys = {"environment": {"uploaded_as": str(saved.id)}}
            if saved.code:
                keys = read_json(self._code_path(saved.code)) | {"knobs": saved.knobs or {}}
            build = PolicyBuild.model_validate(keys)
            self._known[path] = (
                saved,
                PolicyVersion(saved.id, saved.name, saved.version, saved.owner, build),
            )
        return list(self._known.values())

    def _code_path(self, digest: str) -> Path:
        return self._folder / "code" / f"{digest[:20]}.json"


class HostedPolicies(Policies):
    """Makes a version by uploading it. Without `commands` it uploads nothing."""

    def __init__(
        self,
        game: Game,
        registry: HostedRegistry,
        settings: HostedSettings,
        commands: Commands | None,
    ) -> None:
        super().__init__(game, registry, Path())
        self._hosted, self._settings, self._commands = registry, settings, commands

    def add(self, name: str, build: PolicyBuild, owner: str = ME) -> PolicyVersion:
        version = self._hosted.add_policy(name, build, owner)
        if version.version or self._commands is None:
            return version
        if not self._settings.publish:
            raise FilmroomError(
                f"{name} must be uploaded, and there is no command for that. Set `publish` under "
                "[hosted] in filmroom.toml, or name a version that is uploaded, as NAME:vN."
            )
        row = self._publish(self._commands, name, build)
        taken = next((v for v in self.all() if v.id == row.id and v.build.has_code), None)
        if taken and taken.build != build:
            raise FilmroomError(
                f"The publish command gave {taken.label}, which is another build's. Make it pass "
                "the knobs on, so that each setting becomes a version of its own."
            )
        return self._hosted.keep(row, ME, (name, build))

    def _publish(self, commands: Commands, name: str, build: PolicyBuild) -> PolicyVersionRow:
        platform = self._hosted.platform
        with tempfile.TemporaryDirectory(prefix="filmroom-") as scratch:
            values = {
                "name": name,
                "policy": self.check_out(name, build, Path(scratch)),
                "source": Path(scratch, name) if build.program else Path(scratch),
                "server": platform.address,
                "knobs": json.dumps(build.knobs),
                "variables": "\n".join(f"{k}={v}" for k, v in build.variables().items()),
            }
            printed = commands.run(
                "the publish command",
                self._settings.publish,
                values,
                folder=Path(scratch),
                seconds=self._settings.publish_seconds,
                log="publish.log",
            )
        for label in reversed(_LABEL.findall(printed)):
            if row := platform.leagues.version(label, mine=True):
                return row
        raise FilmroomError(
            f"The publish command printed no NAME:vN of yours that {platform.address} has. "
            f"Its output is in {commands.scratch / 'publish.log'}."
        )

    def specs_of(self, build: PolicyBuild, label: str) -> dict[str, KnobSpec]:
        return super().specs_of(build, label) if build.has_code else {}

    def leaders(self, count: int) -> list[PolicyVersion]:
        return self._hosted.leaders(count)
