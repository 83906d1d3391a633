"""The command, knobs and files of a policy that runs as a process. See docs/games.md."""

import shlex
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    StringConstraints,
    model_validator,
)

from filmroom.wire.documents import Document

KnobValue = bool | int | float | str


def as_variable(value: Any) -> Any:
    """A number or a switch as an environment variable spells it. True is 1 and false is 0."""
    if isinstance(value, bool):
        return str(int(value))
    return str(value) if isinstance(value, int | float) else value


def _words(command: Any) -> Any:
    if isinstance(command, list):
        return [as_variable(word) for word in command]
    return shlex.split(command) if isinstance(command, str) else command


def _inside(path: str) -> str:
    if not path or path.startswith("/") or ".." in PurePosixPath(path).parts:
        raise ValueError(f"{path!r} must be a path inside the policy's source folder.")
    return path


def _variable_name(name: str) -> str:
    if not name.isidentifier():
        raise ValueError(f"{name!r} cannot name an environment variable. Use letters, 0-9 and _.")
    return name


def _secret_name(name: str) -> str:
    if not (name.isascii() and name.isidentifier()):  # not quoted, as it may hold the secret
        raise ValueError("give only the variable's name. Its value is read from your environment.")
    return name


def _constant(place: str) -> str:
    path, _, name = place.rpartition(":")
    if not path or not all(part.isidentifier() for part in name.split(".")):
        raise ValueError(f"{place!r} must name a file and a constant, as in 'bot/vote.py:BAR'.")
    return f"{PurePosixPath(_inside(path))}:{name}"


_Text = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]
Command = Annotated[list[_Text], BeforeValidator(_words)]
"""A program and its arguments. A string is split as a shell would split it, but none runs it."""

VariableName = Annotated[str, AfterValidator(_variable_name)]
Variables = dict[VariableName, Annotated[_Text, BeforeValidator(as_variable)]]
InnerPath = Annotated[str, AfterValidator(_inside)]


class DeclaredKnob(Document):
    """A knob. Its value reaches the process in `variable`, by default its name in capitals.

    With `constant`, as `path/to/module.py:NAME`, it is written into the source instead.
    """

    default: KnobValue
    about: str = ""
    role: str | None = None
    low: int | float | None = None
    high: int | float | None = None
    choices: list[KnobValue] = Field(default_factory=list)
    variable: VariableName | None = None
    constant: Annotated[str, AfterValidator(_constant)] | None = None
    faculty: Literal["play", "talk", "vote"] | None = None

    @model_validator(mode="after")
    def _has_values_to_try(self) -> Self:
        if self.constant and self.variable:
            raise ValueError("a knob sets a constant or a variable, not both.")
        if self.default is None:  # in a policy's file, until the source has been read
            return self
        bounds = [bound for bound in (self.low, self.high) if bound is not None]
        if bounds and (self.choices or isinstance(self.default, bool | str)):
            raise ValueError("low and high are for a number, and in place of choices.")
        if len(bounds) < 2 and not self.choices and not isinstance(self.default, bool):
            raise ValueError("a knob needs low and high, or choices.")
        return self


class Startup(Document):
    """The health check of a player that starts before the game. The default port is a free one."""

    port: int | None = Field(None, ge=1, le=65535)
    path: str = Field("/healthz", pattern=r"^/[!-~]*$")
    timeout_seconds: PositiveFloat = 1200


class Publishing(Document):
    """How a policy is built and uploaded to a hosted platform.

    Attributes:
        dockerfile: Its path in the source folder.
        context: What is built, if that is not the source folder: by its path in the build
            context, each file or folder of the source.
        local_variables: Those of the policy's variables that an image keeps its own values of.
        run: The command in the image. With an empty one, the image's own is run.
        secret_env: Variables whose values are read from the user's environment at each upload.
    """

    dockerfile: InnerPath = "Dockerfile"
    context: dict[InnerPath, InnerPath] | None = None
    local_variables: list[VariableName] | None = None
    run: Command | None = None
    use_llm: bool = False
    llm_model: _Text | None = None
    secret_env: list[Annotated[str, AfterValidator(_secret_name)]] = Field(default_factory=list)

    @model_validator(mode="after")
    def _has_a_use_for_the_model(self) -> Self:
        if self.llm_model is not None and not self.use_llm:
            raise ValueError("llm_model needs use_llm = true.")
        return self


class SourceFile(Document):
    """A file's exact content: its text if it is UTF-8, and else its bytes in base 64."""

    content: str
    binary: bool = False
    executable: bool = False


Snapshot = dict[InnerPath, SourceFile]


class LaunchSettings(Document):
    """How a policy is started.

    Attributes:
        command: Runs in a copy of the policy's files.
        file: For a game that hosts its players: the file to hand it, or a folder to zip.
        inherit: On a built-in engine, the variables that it gets from the user's environment.
        paced: On a built-in engine, it plays at the game's own speed and not in lockstep.
        cache: On a built-in engine, its slow Python functions, as `module:function`, whose
            results are kept from one game to the next.
        publish: What an upload to a hosted platform needs beyond these.
    """

    command: Command = Field(default_factory=list)
    file: InnerPath | None = None
    startup: Startup | None = None
    knobs: dict[VariableName, DeclaredKnob] = Field(default_factory=dict)
    # A key that is added here must default to None, or stored versions would change their hashes.
    inherit: list[VariableName] | None = None
    paced: bool | None = None
    cache: list[Annotated[str, StringConstraints(pattern=r"^[\w.]+:\w+$")]] | None = None
    publish: Publishing | None = None

    def knob_variables(self) -> dict[str, str]:
        """By knob, the environment variable that it sets. A constant's knob sets none."""
        knobs = self.knobs.items()
        return {name: knob.variable or name.upper() for name, knob in knobs if not knob.constant}

    def knob_constants(self) -> dict[str, dict[str, str]]:
        """By file and then by knob, the name of the constant that it sets."""
        found: dict[str, dict[str, str]] = {}
        for name, knob in self.knobs.items():
            if knob.constant:
                path, _, constant = knob.constant.rpartition(":")
                found.setdefault(path, {})[name] = constant
        return found


class Program(LaunchSettings):
    """How a policy is started, and its files by path."""

    snapshot: Snapshot = Field(default_factory=dict)
