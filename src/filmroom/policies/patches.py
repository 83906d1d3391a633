"""What a version changes: as a diff to read, or in forms to take to the player's own checkout."""

import difflib
import io
import json
from collections.abc import Iterator

from filmroom.policies.folders import files_of
from filmroom.wire.constants import is_same
from filmroom.wire.jobs import PolicyBuild
from filmroom.wire.programs import Snapshot, SourceFile, as_variable
from filmroom.wire.snapshots import content_of


def patch_of(build: PolicyBuild) -> str:
    """The tuned constants as a unified diff, with paths from the policy's source folder.

    Bytes that are not UTF-8 are surrogate escapes.
    """
    assert build.program
    before = build.program.snapshot
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
        for path, file in build.files().items()
        if file != before[path]
        for line in _diff(path, before[path], file)
    )


def diff_between(before: PolicyBuild, after: PolicyBuild) -> list[str]:
    """The lines of a unified diff of two builds' files, for reading. Knobs are not in it."""
    old, new, empty = _files(before), _files(after), SourceFile(content="")
    lines: list[str] = []
    for path in sorted(old.keys() | new.keys()):
        one, other = old.get(path, empty), new.get(path, empty)
        if one != other and any(b"\0" in content_of(file) for file in (one, other)):
            lines.append(f"The binary file {path} differs.")
        elif one != other:
            lines += _diff(path, one, other)
    return [line.encode(errors="surrogateescape").decode(errors="replace") for line in lines]


def _files(build: PolicyBuild) -> Snapshot:
    if build.program:
        return build.program.snapshot
    return files_of(build)[1] if build.has_code else {}


def tuned_variables(build: PolicyBuild) -> dict[str, str]:
    """The environment variables whose knobs are not at their defaults."""
    assert build.program
    return {
        variable: as_variable(build.knobs[name])
        for name, variable in build.program.knob_variables().items()
        if not is_same(build.knobs[name], build.program.knobs[name].default)
    }


def _diff(path: str, before: SourceFile, after: SourceFile) -> Iterator[str]:
    # With a `diff --git` line, git would take paths from the repository's root, and in a
    # subfolder skip the whole patch without a word.
    return difflib.unified_diff(
        _lines(before), _lines(after), _header(f"a/{path}"), _header(f"b/{path}")
    )


def _lines(file: SourceFile) -> list[str]:
    """Split at line feeds alone, as the patch tools do."""
    return [line.decode(errors="surrogateescape") for line in io.BytesIO(content_of(file))]


def _header(path: str) -> str:
    quoted = json.dumps(path, ensure_ascii=False)
    if quoted[1:-1] != path:
        return quoted
    return f"{path}\t" if " " in path else path
