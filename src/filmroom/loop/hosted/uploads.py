"""Making a version on a remote platform, by running the lab's publish command."""

import json
import re
import sys
import tempfile
from pathlib import Path

from filmroom.errors import FilmroomError
from filmroom.loop.commands import Commands
from filmroom.loop.hosted.publishing import PublishCommand, secrets_of
from filmroom.loop.hosted.versions import ME, HostedRegistry
from filmroom.loop.settings import HostedSettings
from filmroom.plugin.knobs import KnobSpec
from filmroom.plugin.protocol import Game
from filmroom.policies.library import Policies
from filmroom.policies.version import PolicyVersion
from filmroom.wire.catalog import PolicyVersionRow
from filmroom.wire.jobs import PolicyBuild

_LABEL = re.compile(r"\w[\w.-]*:v\d+")


class HostedPolicies(Policies):
    """Makes a version by uploading it. Without `commands` it uploads nothing."""

    def __init__(
        self,
        game: Game,
        registry: HostedRegistry,
        settings: HostedSettings,
        command: PublishCommand,
        commands: Commands | None,
    ) -> None:
        super().__init__(game, registry, Path())
        self._hosted, self._settings, self._commands = registry, settings, commands
        self._command = command

    def add(self, name: str, build: PolicyBuild, owner: str = ME) -> PolicyVersion:
        version = self._hosted.add_policy(name, build, owner)
        if version.version or self._commands is None:
            return version
        if (server_lab := self._command.server_lab(self._hosted, name, build)) is None:
            self._command.require_able(name, build)
        row = self._publish(self._commands, self._hosted.upload_name(name), build, server_lab)
        taken = next((v for v in self.all() if v.id == row.id and v.build.has_code), None)
        if taken and taken.build != build:
            raise FilmroomError(
                f"The publish command gave {taken.label}, which is another build's. Make it pass "
                "the knobs on, so that each setting becomes a version of its own."
            )
        return self._hosted.keep(row, ME, (name, build))

    def _publish(
        self, commands: Commands, name: str, build: PolicyBuild, server_lab: Path | None
    ) -> PolicyVersionRow:
        platform = self._hosted.platform
        _ = platform.login  # once a player's session has ended, the official CLI acts as the user
        with tempfile.TemporaryDirectory(prefix="filmroom-") as scratch:
            values = {
                "name": name,
                "policy": self.check_out(name, build, Path(scratch)),
                "server": platform.address,
                "knobs": json.dumps(build.knobs),
                "python": sys.executable,
                "server_lab": server_lab or "",
                "user": self._hosted.me.name or "",
                **self._command.build_values(name, build, Path(scratch), as_image=not server_lab),
            }
            printed = commands.run(
                "the publish command",
                self._command.words,
                values,
                folder=Path(scratch),
                seconds=self._settings.publish_seconds,
                log="publish.log",
                secrets=[*secrets_of(build).values()],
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
