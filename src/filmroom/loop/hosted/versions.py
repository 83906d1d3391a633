"""Policy versions on a remote platform. The lab keeps each one's id, and the code of its own."""

import re
import unicodedata
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from uuid import UUID

from filmroom._util.files import digest_of, read_json, write_atomically
from filmroom._util.system import tell_once
from filmroom.errors import InputError
from filmroom.loop.hosted_defaults import LOCAL_CHAMPION, STOCK_NAME
from filmroom.loop.settings import Settings
from filmroom.platform.refs import split_policy_ref
from filmroom.platform.remote import RemotePlatform
from filmroom.policies.library import is_policy_file, name_of, policy_file
from filmroom.policies.version import PolicyVersion
from filmroom.wire.catalog import Identity, PolicyVersionRow
from filmroom.wire.documents import Document
from filmroom.wire.jobs import KnobValue, PolicyBuild
from filmroom.wire.league import Division

ME, RIVAL = "me", "rival"


class SavedVersion(Document):
    """The lab's note of a version on the platform. The optional fields are for its uploads.

    Attributes:
        asked_name: What the lab calls the policy.
        sent_name: What the publish command was told to call it, if that is something else.
    """

    id: UUID
    name: str
    version: int
    owner: str
    asked_name: str | None = None
    sent_name: str | None = None
    code: str | None = None
    knobs: dict[str, KnobValue] | None = None


class HostedRegistry:
    """A `VersionRegistry` of the platform's versions. Only `keep` changes anything."""

    def __init__(
        self,
        connect: Callable[[], RemotePlatform],
        root: Path,
        folder: Path,
        game: str,
        settings: Settings,
    ) -> None:
        self._connect, self._root, self._game = connect, root, game
        self.folder, self._settings = folder, settings.hosted
        ref = settings.goal.policy if settings.goal else ""
        self._goal_policy = name_of(root / ref) if is_policy_file(ref) else ref
        self._known: dict[Path, tuple[SavedVersion, PolicyVersion]] = {}

    @cached_property
    def platform(self) -> RemotePlatform:
        return self._connect()

    @cached_property
    def me(self) -> Identity:
        return self.platform.whoami()

    @cached_property
    def division(self) -> Division:
        """Where the opponents come from, and whose game is played."""
        chosen = self._settings
        return self.platform.leagues.division(self._game, chosen.league, chosen.division)

    def add_policy(self, name: str, build: PolicyBuild, owner: str) -> PolicyVersion:
        """Returns the upload of this build, or else a placeholder with the version number 0."""
        # A knob's change is asked for under the platform's name, and a file's under the lab's.
        names = {name, *(saved.sent_name for saved, _ in self._all() if saved.asked_name == name)}
        if self._settings.name and name == self._goal_policy:
            names = {self._settings.name}
        ours = (
            v for saved, v in self._all() if (saved.sent_name or saved.asked_name or "") in names
        )
        uploads = (version for version in ours if version.build == build)
        return next(uploads, None) or PolicyVersion(UUID(int=0), name, 0, ME, build)

    def policy(self, ref: str) -> PolicyVersion:
        """Returns the version `name:vN`, an id, or the newest `name`. The user's own is first."""
        if known := next((v for v in self.policies() if ref in (v.label, str(v.id))), None):
            return known
        name, number = split_policy_ref(ref)
        ref = self.upload_name(name) + ("" if number is None else f":v{number}")
        for owner in (ME, RIVAL):
            if row := self.platform.leagues.version(ref, mine=owner == ME):
                namesake = number is None and policy_file(self._root / "policies", name)
                if owner == RIVAL and namesake:
                    tell_once(
                        f"{name} means another user's {row.name}:v{row.version} on this platform. "
                        f"For your own, give its path, policies/{namesake.name}."
                    )
                return self.keep(row, owner)
        raise InputError(f"{self.platform.address} has no policy {ref!r} that you can see.")

    def policies(self) -> list[PolicyVersion]:
        """Returns the versions that the lab has used."""
        return sorted((v for _, v in self._all()), key=lambda v: (v.name, v.version))

    def upload_name(self, name: str) -> str:
        """The name to upload a policy under. All of a platform's users share its names."""
        if self._settings.name and name == self._goal_policy:
            return self._settings.name
        if earlier := [saved for saved, _ in self._all() if saved.asked_name == name]:
            return max(earlier, key=lambda saved: saved.version).sent_name or name
        return self._derived_name if name in (STOCK_NAME, LOCAL_CHAMPION) else name

    @cached_property
    def _derived_name(self) -> str:
        """The user's and the lab's names, and a hash that tells namesakes apart."""
        me, lab = self.me, self._root.resolve()
        words = (me.name or me.user_email).partition("@")[0], lab.name
        plain = (unicodedata.normalize("NFKD", word).encode("ascii", "ignore") for word in words)
        slugs = ("-".join(re.findall("[a-z0-9]+", each.decode().lower()[:20])) for each in plain)
        mark = digest_of([me.subject_id or me.user_email, str(lab)])[:6]
        return "-".join(filter(None, [*slugs, mark]))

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
            keys |= {"sent_name": sent} if (sent := self.upload_name(name)) != name else {}
            saved = saved.model_copy(update=keys)
        path = self.folder / f"{row.id}.json"
        if upload or not path.exists():
            write_atomically(path, saved.model_dump_json(indent=1, exclude_none=True) + "\n")
            self._known.pop(path, None)
        return next(version for version in self.policies() if version.id == row.id)

    def _all(self) -> list[tuple[SavedVersion, PolicyVersion]]:
        for path in set(self.folder.glob("*.json")) - self._known.keys():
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
        return self.folder / "code" / f"{digest[:20]}.json"
