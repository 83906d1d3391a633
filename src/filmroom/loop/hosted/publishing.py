"""What the publish command is given, and whether it can upload a build."""

import math
import os
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from filmroom._util.files import read_bytes
from filmroom.errors import FilmroomError
from filmroom.loop.hosted.team_server import require_playable, writable_lab
from filmroom.loop.hosted.versions import HostedRegistry
from filmroom.loop.hosted_defaults import SCRIPT
from filmroom.plugin.export import PlayerExporter
from filmroom.plugin.protocol import Game
from filmroom.policies.files import OUTER_FILES
from filmroom.wire.jobs import PolicyBuild
from filmroom.wire.programs import Program, Publishing, Snapshot, Startup
from filmroom.wire.snapshots import files_under, restore_snapshot

INSTALL_COWORLD = (
    "Install Softmax's package `coworld`, which brings `softmax-cli` and needs Python 3.11 or "
    "3.12: `python3.12 -m pip install coworld`."
)
_LONGEST_STARTUP_SECONDS = 1200
_PLACEHOLDER = re.compile(r"\{\w+\}")
_OWN_PYTHON = re.compile(r"\{python\}|[/~].*/python[\d.]*")
_HAS_COMMAND = re.compile(r"^\s*(CMD|ENTRYPOINT)\b", re.IGNORECASE | re.MULTILINE)


class PublishCommand:
    """A lab's `hosted.publish`. An older one, or the user's own, may not read every value."""

    def __init__(self, root: Path, words: list[str], game: Game) -> None:
        self.words, self._root, self._game = words, root, game

    @cached_property
    def text(self) -> str:
        """Its words, and what is in the lab's files that they name."""
        parts = list(self.words)
        for word in self.words:
            with suppress(OSError, FilmroomError):
                if (path := self._root / word).is_file():
                    parts.append(read_bytes(path).decode(errors="replace"))
        return "\n".join(parts)

    def reads(self, value: str) -> bool:
        return f"{{{value}}}" in self.text or f"FILMROOM_{value.upper()}" in self.text

    def server_lab(self, registry: HostedRegistry, name: str, build: PolicyBuild) -> Path | None:
        """The lab of a filmroom server, if the command would add the build to that.

        Raises:
            FilmroomError: It would, and cannot.
        """
        if not (self.reads("server_lab") and (served := registry.me.filmroom_lab)):
            return None
        require_playable(name, build)
        return writable_lab(served, registry.platform.address)

    def require_able(self, name: str, build: PolicyBuild) -> None:
        """Raises an error that says what to fix, if the upload would fail or lose something."""
        if not self.words:
            raise FilmroomError(
                f"{name} must be uploaded, and there is no command for that. Set `publish` under "
                "[hosted] in filmroom.toml, or name a version that is uploaded, as NAME:vN."
            )
        program = build.program
        if program and program.publish and not (self.reads("options") or self.reads("policy")):
            raise FilmroomError(
                f"The publish command does not pass on the [publish] table of {name}. Make it "
                f"read FILMROOM_OPTIONS, or delete {SCRIPT} and run `filmroom doctor --hosted`, "
                "which writes a new one."
            )
        if self.reads("variables"):
            for variable, value in _image_variables(build).items():
                if "\n" in value or "\r" in value:
                    raise FilmroomError(
                        f"{variable} of {name} has a line break, which an image's variable "
                        "cannot hold. Put the text in a file of the policy."
                    )
        if program and self.reads("options"):
            upload_options(name, program)
        if self.reads("secrets") and (unset := [n for n, v in secrets_of(build).items() if not v]):
            raise FilmroomError(
                f"{name} is uploaded with the secret {unset[0]}. Set that variable in your "
                "environment, and run this again."
            )

    def missing_for_image(self, name: str, build: PolicyBuild) -> str | None:
        """Says so if the command would have no Dockerfile, or not all of its context."""
        if not self.reads("dockerfile"):
            return None
        if (program := build.program) is None:
            if isinstance(self._game.engine, PlayerExporter):
                return None
            return f"{name} cannot be made into an image. Describe a process in a .toml file."
        if program.file:
            return None
        if (wanted := _dockerfile(program)) in program.snapshot:
            context = (program.publish.context if program.publish else None) or {}
            for origin in context.values():
                if not files_under(program.snapshot, origin):
                    return f"{name} has {origin} in its publish.context. Add it to its `files`."
            return None
        others = sorted(path for path in program.snapshot if "Dockerfile" in Path(path).name)
        remedy = f"{others[0]!r}" if others else "its path"
        return (
            f"{name} has no {wanted} among its files. Add one, or in the policy's file set "
            f"publish.dockerfile to {remedy}."
        )

    def build_values(
        self, name: str, build: PolicyBuild, scratch: Path, *, as_image: bool
    ) -> dict[str, object]:
        """The values that say how to build and upload. The build is checked out in `scratch`."""
        program, engine = build.program, self._game.engine
        context = source = scratch / name if program or build.folder else scratch
        dockerfile, options = source / _dockerfile(program), []
        if as_image and self.reads("context"):
            if program is None and isinstance(engine, PlayerExporter):
                (context := scratch / f"{name}-player").mkdir()
                engine.export(build, name, context)
                dockerfile = context / "Dockerfile"
            elif program and program.publish and program.publish.context:
                context = scratch / f"{name}-context"
                restore_snapshot(_staged(build.files(), program.publish.context), context)
        if as_image and program and self.reads("options"):
            options = upload_options(name, program)
        return {
            "source": source,
            "context": context,
            "dockerfile": dockerfile,
            "variables": "\n".join(f"{k}={v}" for k, v in _image_variables(build).items()),
            "file": source / program.file if program and program.file else "",
            "options": shlex.join(options),
            "secrets": " ".join(secrets_of(build)),
        }


def secrets_of(build: PolicyBuild) -> dict[str, str]:
    """By name, the present value of each secret that a build is uploaded with."""
    publish = build.program.publish if build.program else None
    return {name: os.environ.get(name, "") for name in (publish.secret_env if publish else ())}


def upload_options(name: str, program: Program) -> list[str]:
    """The options of `coworld upload-policy` that follow from a policy's file, but the secrets."""
    if program.file:
        return []
    publish = program.publish or Publishing()
    run = _command_in_image(program) if publish.run is None else publish.run
    options = [word for each in run for word in ("--run", each)]
    options += _startup_options(name, program.startup) if program.startup else []
    options += ["--use-llm"] if publish.use_llm else []
    return options + (["--llm-model", publish.llm_model] if publish.llm_model else [])


def _image_variables(build: PolicyBuild) -> dict[str, str]:
    publish = build.program.publish if build.program else None
    local = (publish.local_variables if publish else None) or ()
    return {name: value for name, value in build.variables().items() if name not in local}


def _staged(files: Snapshot, places: Mapping[str, str]) -> Snapshot:
    return {
        str(Path(place, inner)): file
        for place, origin in places.items()
        for inner, file in files_under(files, origin).items()
        if not inner.startswith(f"{OUTER_FILES}/")
    }


def _dockerfile(program: Program | None) -> str:
    return str(Path(program.publish.dockerfile)) if program and program.publish else "Dockerfile"


def _command_in_image(program: Program) -> list[str]:
    """The policy's `command`. One that is written for this machine gives way to the image's."""
    command = program.command
    if not any(_PLACEHOLDER.search(word) or _OWN_PYTHON.fullmatch(word) for word in command):
        return command
    dockerfile = program.snapshot.get(_dockerfile(program))
    is_portable = _OWN_PYTHON.fullmatch(command[0]) and not _PLACEHOLDER.search(str(command[1:]))
    if is_portable and dockerfile and not _HAS_COMMAND.search(dockerfile.content):
        return ["python", *command[1:]]
    return []


def _startup_options(name: str, startup: Startup) -> list[str]:
    if startup.port is None or startup.timeout_seconds > _LONGEST_STARTUP_SECONDS:
        raise FilmroomError(
            f"To be uploaded, {name} needs a startup.port, and a startup.timeout_seconds of at "
            f"most {_LONGEST_STARTUP_SECONDS}. Set them in the policy's file."
        )
    return [
        *("--startup-port", str(startup.port)),
        *("--startup-path", startup.path),
        *("--startup-timeout", str(math.ceil(startup.timeout_seconds))),
    ]
