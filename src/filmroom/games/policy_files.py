"""The TOML file that describes a process policy, in any game. See docs/games.md."""

import shutil
from pathlib import Path
from typing import Annotated, Any, Self

import tomli_w
from pydantic import BeforeValidator, Field, model_validator

from filmroom.discovery import SETTINGS_FILE
from filmroom.errors import InputError
from filmroom.files import write_atomically
from filmroom.games.protocol import KnobSpec
from filmroom.wire.jobs import PolicyBuild
from filmroom.wire.programs import DeclaredKnob, InnerPath, Launch, Program, Snapshot, Variables
from filmroom.wire.snapshots import files_under, must_be_spelled, restore_snapshot, take_snapshot

_Patterns = Annotated[
    list[InnerPath], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]


class _Description(Launch):
    source: str | None = None
    files: _Patterns = Field(default_factory=list)
    exclude: _Patterns = Field(default_factory=list)
    environment: Variables = Field(default_factory=dict)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not (self.command or self.file or self.source or self.files):
            raise ValueError('a policy needs a command, such as command = "{python} player.py".')
        if self.file and (self.command or self.knobs or self.environment):
            raise ValueError("a game gives a hosted `file` no command, environment or knobs.")
        variables = [*self.environment, *map(self.variable_of, self.knobs)]
        if twice := [name for name in variables if variables.count(name) > 1]:
            raise ValueError(f"the variable {twice[0]} is set twice, by knobs or [environment].")
        for name, knob in self.knobs.items():
            if not (spec := _spec(knob)).allows(spec.default):
                raise ValueError(f"knobs.{name}: the default {knob.default!r} is not {spec.range}.")
        return self


def read_policy_file(path: Path) -> PolicyBuild:
    """The policy that a file describes, with its sources as they now are and default knobs."""
    described = _Description.read(path)
    program = Program(
        **{key: getattr(described, key) for key in Launch.model_fields},
        snapshot=_snapshot(described, path),
    )
    knobs = {name: spec.default for name, spec in declared_knobs(program).items()}
    return PolicyBuild(program=program, knobs=knobs, environment=described.environment)


def write_policy_file(name: str, build: PolicyBuild, folder: Path) -> Path:
    """Writes `NAME.toml`, which is returned, and replaces the folder `NAME` with the sources."""
    assert build.program
    if build.program.snapshot:
        if (folder / name).exists():
            shutil.rmtree(folder / name)
        restore_snapshot(build.program.snapshot, folder / name)
    write_atomically(folder / f"{name}.toml", description_of(name, build))
    return folder / f"{name}.toml"


def description_of(name: str, build: PolicyBuild) -> str:
    """The TOML text for a build whose sources are in a folder `name` beside it."""
    assert build.program
    keys: dict[str, Any] = {}
    if snapshot := build.program.snapshot:
        keys["source"] = name
        if spelled := [path for path in snapshot if must_be_spelled(path)]:
            keys["files"] = ["*"] * (len(spelled) < len(snapshot)) + spelled
    keys |= {"environment": build.environment} if build.environment else {}
    return tomli_w.dumps(
        keys | build.program.model_dump(exclude={"snapshot"}, exclude_defaults=True)
    )


def declared_knobs(program: Launch) -> dict[str, KnobSpec]:
    return {name: _spec(knob) for name, knob in program.knobs.items()}


def _spec(knob: DeclaredKnob) -> KnobSpec:
    default, choices = knob.default, tuple(knob.choices)
    if isinstance(default, bool):
        choices = (False, True)
    elif isinstance(default, int) and any(
        isinstance(value, float) for value in (knob.low, knob.high, *choices)
    ):
        default = float(default)
    return KnobSpec(default, knob.about, knob.role, knob.low, knob.high, choices)


def _snapshot(described: _Description, path: Path) -> Snapshot:
    if not (described.source or described.files or described.file):
        return {}
    folder = path.parent / Path(described.source or ".").expanduser()
    patterns = described.files or ["*" if described.source else described.file or "*"]
    if not folder.is_dir():
        raise InputError(
            f"{path}: the source {folder} is not a folder. Name single files in `files`."
        )
    if (folder / SETTINGS_FILE).exists() and not described.files:
        raise InputError(
            f"{path}: the source is a whole lab, record included. Name the policy's own `files`."
        )
    try:
        snapshot = take_snapshot(folder, patterns, described.exclude)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if described.file and not files_under(snapshot, described.file):
        raise InputError(f"{path}: the file {described.file!r} is not among the policy's sources.")
    return snapshot
