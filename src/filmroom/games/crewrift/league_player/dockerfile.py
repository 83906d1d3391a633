"""What a Dockerfile's last stage runs, where, and with which files and variables."""

import copy
import io
import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from dockerfile_parse import DockerfileParser
from dockerfile_parse.util import WordSplitter, extract_key_values

from filmroom._util.files import read_text
from filmroom.errors import InputError

_WITH_DEFAULT = re.compile(r"\$\{(\w+):([-+])([^}]*)\}")
_HEREDOC = re.compile(r"^[ \t]*(?:RUN|COPY)\b[^\n]*<<-?[\"']?(\w+).*?^\s*\1$", re.M | re.S)


@dataclass
class Image:
    """An image, as far as its Dockerfile tells.

    Attributes:
        copies: Each COPY's source in the build context, and its target. A folder's ends in `/`.
        earlier_copies: The same for the named stages.
    """

    python_version: str | None = None
    workdir: str = "/"
    environment: dict[str, str] = field(default_factory=dict)
    copies: list[tuple[str, str]] = field(default_factory=list)
    earlier_copies: list[tuple[str, str]] = field(default_factory=list)
    entrypoint: list[str] = field(default_factory=list)
    cmd: list[str] = field(default_factory=list)

    def absolute(self, path: str) -> PurePosixPath:
        return PurePosixPath(posixpath.normpath(posixpath.join(self.workdir, path)))

    def origin(self, path: PurePosixPath, context: Path) -> Path | None:
        """The file or folder in a build context that is copied to this path in the image."""
        for source, target in reversed(self.copies):
            for found in matching(context, source):
                place = PurePosixPath(target)
                if found.is_file() and target.endswith("/"):
                    place /= found.name
                if (
                    path.is_relative_to(place)
                    and (inner := found / path.relative_to(place)).exists()
                ):
                    return inner
        return None

    def copied(self, context: Path) -> list[Path]:
        """The files and folders of a build context that go into the image."""
        return [found for source, _ in self.copies for found in matching(context, source)]


def read_dockerfile(path: Path) -> Image:
    """The image that a Dockerfile builds when it is given no build arguments."""
    text = _HEREDOC.sub("", read_text(path))
    image, stages = Image(), dict[str, Image]()
    arguments: dict[str, str] = {}
    for step in DockerfileParser(fileobj=io.BytesIO(text.encode())).structure:
        if not step["value"].strip():
            continue
        try:
            image = _apply_instruction(
                step["instruction"], step["value"].strip(), image, stages, arguments
            )
        except (ValueError, IndexError):
            # The line itself is not shown, since it may hold a secret.
            raise InputError(
                f"{path}: cannot read the {step['instruction']} on line {step['startline'] + 1}."
            ) from None
    image.earlier_copies = [each for stage in stages.values() for each in stage.copies]
    return image


def _apply_instruction(
    instruction: str, value: str, image: Image, stages: dict[str, Image], arguments: dict[str, str]
) -> Image:
    if instruction in ("CMD", "ENTRYPOINT"):
        setattr(image, instruction.lower(), _json_list(value) or ["/bin/sh", "-c", value])
        return image
    if instruction not in ("ARG", "ENV", "FROM", "WORKDIR", "COPY", "ADD"):
        return image
    value = _WITH_DEFAULT.sub(
        lambda found: _substitution(found, arguments | image.environment), value
    )
    if instruction in ("ARG", "ENV"):
        pairs = extract_key_values(True, arguments, image.environment, value)
        if instruction == "ENV":
            image.environment.update(pairs)
        elif "=" in value:
            arguments.update(pairs)
        return image
    split = WordSplitter(value, args=arguments, envs=image.environment).split()
    words = _json_list(value) or [word for word in split if not word.startswith("--")]
    if instruction == "FROM":
        version = re.search(r"python[:-]?(3\.\d+)", words[0])
        image = copy.deepcopy(stages.get(words[0])) or Image(version[1] if version else None)
        stages[words[-1]] = image if len(words) > 1 else copy.deepcopy(image)
    elif instruction == "WORKDIR":
        image.workdir = str(image.absolute(" ".join(words)))
    elif "--from=" not in value:
        *sources, target = words
        is_folder = target.endswith(("/", ".")) or str(image.absolute(target)) == image.workdir
        image.copies += [
            (source, f"{image.absolute(target)}{'/' if is_folder else ''}") for source in sources
        ]
    return image


def _substitution(found: re.Match[str], known: dict[str, str]) -> str:
    """`${NAME:-else}` and `${NAME:+then}`, which the parser does not know."""
    name, sign, word = found.groups()
    if sign == "-":
        return f"${{{name}}}" if known.get(name) else word
    return word if known.get(name) else ""


def _json_list(value: str) -> list[str] | None:
    try:
        words = json.loads(value)
    except ValueError:
        return None
    return [str(word) for word in words] if isinstance(words, list) else None


def matching(context: Path, source: str) -> Iterator[Path]:
    """Yields the files and folders of a build context that a COPY's source means."""
    path = context / source.lstrip("/")
    if path.exists():
        yield path
    elif path.parent.is_dir():
        yield from sorted(p for p in path.parent.iterdir() if fnmatchcase(p.name, path.name))
