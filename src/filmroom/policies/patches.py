"""A version's tuned knobs, in the forms that carry them back to the player's own checkout."""

import difflib
import io
import json
from collections.abc import Iterator

from filmroom.wire.constants import is_same
from filmroom.wire.jobs import PolicyBuild
from filmroom.wire.programs import SourceFile, as_variable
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
