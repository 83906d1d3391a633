"""The TOML file that describes a process policy, in any game. See docs/games.md."""

import os
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Self

import tomli_w
from pydantic import BeforeValidator, Field, model_validator

from filmroom._util.discovery import SETTINGS_FILE
from filmroom._util.files import read_bytes, remove, write_atomically
from filmroom.errors import InputError
from filmroom.plugin.knobs import KnobSpec
from filmroom.wire.constants import PythonFile, is_same, value_of
from filmroom.wire.jobs import PolicyBuild
from filmroom.wire.programs import (
    DeclaredKnob,
    InnerPath,
    KnobValue,
    LaunchSettings,
    Program,
    Publishing,
    Snapshot,
    VariableName,
    Variables,
)
from filmroom.wire.snapshots import (
    content_of,
    file_with,
    files_under,
    must_be_spelled,
    restore_snapshot,
    take_snapshot,
)

OUTER_FILES = ".publish"
"""Where a version keeps the files that [publish] names outside its source folder."""

_Patterns = Annotated[
    list[InnerPath], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]


class _Knob(DeclaredKnob):
    """A knob as a file gives it, where a constant's default may be left to the source.

    Attributes:
        original: In a copy whose constant is already tuned, the literal that it replaced.
    """

    default: KnobValue | None = None  # type: ignore[assignment]
    original: str | None = None

    @model_validator(mode="after")
    def _has_a_default(self) -> Self:
        if self.default is None and not self.constant:
            raise ValueError("a knob needs a default, unless it names a constant.")
        if self.original is not None and (not self.constant or value_of(self.original) is None):
            raise ValueError('original is for a constant, and holds a literal such as "250".')
        return self


class _Publishing(Publishing):
    """[publish] as a file gives it, where a path may lead out of the source folder."""

    dockerfile: str = "Dockerfile"
    context: dict[InnerPath, str] | None = None


class _Description(LaunchSettings):
    publish: _Publishing | None = None
    knobs: dict[VariableName, _Knob] = Field(default_factory=dict)  # type: ignore[assignment]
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
        if self.file and self.publish:
            raise ValueError("a hosted `file` is uploaded as it is, so it takes no [publish].")
        variables = [*self.environment, *self.knob_variables().values()]
        if self.publish and (open_ := [n for n in self.publish.secret_env if n in variables]):
            raise ValueError(f"{open_[0]} is a secret, so take it out of [environment] and knobs.")
        if twice := [name for name in variables if variables.count(name) > 1]:
            raise ValueError(f"the variable {twice[0]} is set twice, by knobs or [environment].")
        named: dict[str, str] = {}
        for name, knob in self.knobs.items():
            if knob.constant and (first := named.setdefault(knob.constant, name)) != name:
                raise ValueError(
                    f"the knobs {first} and {name} both set {knob.constant}. Keep one."
                )
        return self


def read_policy_file(path: Path) -> PolicyBuild:
    """The policy that a file describes, with its sources as they now are and default knobs."""
    described = _Description.read(path)
    snapshot = _snapshot(described, path)
    knobs, values = {}, {}
    for name, knob in described.knobs.items():
        try:
            knobs[name], values[name] = _read_knob(knob, snapshot)
        except InputError as error:
            raise InputError(f"{path}: knobs.{name}: {error}") from None
    keys = {key: getattr(described, key) for key in LaunchSettings.model_fields}
    if described.publish:
        keys["publish"] = _read_publishing(described, path, snapshot)
    program = Program(**keys | {"knobs": knobs}, snapshot=snapshot)
    return PolicyBuild(program=program, knobs=values, environment=described.environment)


def _read_publishing(described: _Description, path: Path, snapshot: Snapshot) -> Publishing:
    """[publish], with each file that lies outside the source folder put into `snapshot`."""
    assert described.publish

    def stored(name: str) -> str:
        parts = PurePosixPath(name).parts
        if ".." not in parts:
            return name
        if not (file := _source_folder(described, path) / name).is_file():
            raise InputError(f"{path}: [publish] names {name}, and there is no such file.")
        inner = "/".join([OUTER_FILES, *("up" if part == ".." else part for part in parts)])
        snapshot[inner] = file_with(read_bytes(file), os.access(file, os.X_OK))
        return inner

    keys = described.publish.model_dump()
    keys["dockerfile"] = stored(keys["dockerfile"])
    if context := keys["context"]:
        keys["context"] = {place: stored(origin) for place, origin in context.items()}
    return Publishing.checked(keys, f"{path}: [publish]")


def _source_folder(described: _Description, path: Path) -> Path:
    return path.parent / Path(described.source or ".").expanduser()


def _read_knob(knob: _Knob, snapshot: Snapshot) -> tuple[DeclaredKnob, KnobValue]:
    """The knob and its value. A tuned constant gets its original literal back in `snapshot`."""
    default = value = knob.default
    if knob.constant:
        path, _, name = knob.constant.rpartition(":")
        if path not in snapshot:
            raise InputError(
                f"{path} is not among the policy's files. Give its path from the source folder, "
                "and check that `files` includes it."
            )
        source = PythonFile(content_of(snapshot[path]), path)
        default = value = source.constant(name).value
        if knob.original is not None:
            default, data = value_of(knob.original), source.with_literals({name: knob.original})
            snapshot[path] = file_with(data, snapshot[path].executable)
        if knob.default is not None and not is_same(knob.default, default):
            raise InputError(
                f"the default is {knob.default!r}, but {name} is {default!r} in {path}. "
                "Leave the default out, and it is read from the source."
            )
    keys = knob.model_dump(exclude={"original"}) | {"default": default}
    declared = DeclaredKnob.checked(keys, knob.constant or "its values")
    spec = _spec(declared)
    if not spec.allows(spec.default):
        raise InputError(f"the default {default!r} is not {spec.range}.")
    if value is None or is_same(value, default):
        return declared, spec.default
    if not spec.allows(value):
        raise InputError(f"{knob.constant} is {value!r}, which is not {spec.range}.")
    fractional = isinstance(spec.default, float) and not isinstance(value, str)
    return declared, float(value) if fractional else value


def write_policy_file(name: str, build: PolicyBuild, folder: Path) -> Path:
    """Writes `NAME.toml`, which is returned, and replaces the folder `NAME` with the sources."""
    assert build.program
    if build.program.snapshot:
        remove(folder / name, inside=folder)
        restore_snapshot(build.files(), folder / name)
    write_atomically(folder / f"{name}.toml", description_of(name, build))
    return folder / f"{name}.toml"


def description_of(name: str, build: PolicyBuild) -> str:
    """The TOML text for a build whose sources are in a folder `name` beside it."""
    assert build.program
    keys: dict[str, Any] = {}
    if snapshot := build.program.snapshot:
        keys["source"] = name
        if spelled := [path for path in snapshot if must_be_spelled(path)]:
            keys["files"] = ["*", *spelled] if len(spelled) < len(snapshot) else spelled
    keys |= {"environment": build.environment} if build.environment else {}
    keys |= build.program.model_dump(exclude={"snapshot"}, exclude_defaults=True)
    values = build.knobs_for(0)
    for path, constants in build.program.knob_constants().items():
        source = PythonFile(content_of(snapshot[path]), path)
        for knob, constant in constants.items():
            # The source holds the default, so that an edit there needs no second one here.
            default = keys["knobs"][knob].pop("default")
            if not is_same(values.get(knob, default), default):
                keys["knobs"][knob]["original"] = source.constant(constant).literal
    return tomli_w.dumps(keys)


def declared_knobs(program: LaunchSettings) -> dict[str, KnobSpec]:
    return {name: _spec(knob) for name, knob in program.knobs.items()}


def _spec(knob: DeclaredKnob) -> KnobSpec:
    default, choices = knob.default, tuple(knob.choices)
    if isinstance(default, bool):
        choices = (False, True)
    elif isinstance(default, int) and any(
        isinstance(value, float) for value in (knob.low, knob.high, *choices)
    ):
        default = float(default)
    return KnobSpec(default, knob.about, knob.role, knob.low, knob.high, choices, knob.faculty)


def _snapshot(described: _Description, path: Path) -> Snapshot:
    if not (described.source or described.files or described.file):
        return {}
    folder = _source_folder(described, path)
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
