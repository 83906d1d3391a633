"""Opening a player's artifact zip, and telling its format from the files in it."""

import zipfile
from dataclasses import replace
from pathlib import Path

from filmroom._util.files import parse_json
from filmroom._util.files.archives import open_archive, read_member
from filmroom._util.files.lines import Malformed
from filmroom.errors import InputError
from filmroom.games.crewrift.artifacts.database import read_database
from filmroom.games.crewrift.artifacts.telemetry import SUFFIXES, records_in, trace_of
from filmroom.games.crewrift.artifacts.trace import Trace

_LARGEST_NOTE = 4 * 2**20


def read_artifact(path: Path) -> Trace:
    """Returns the trace in an artifact.

    Raises:
        InputError: It is damaged, past a limit, or in neither format.
    """
    with open_archive(path) as archive:
        return _read(archive)


def _read(archive: zipfile.ZipFile) -> Trace:
    names = dict.fromkeys(archive.namelist())

    def document(name: str) -> dict[str, object]:
        content = (
            parse_json(read_member(archive, name, _LARGEST_NOTE), name) if name in names else None
        )
        return content if isinstance(content, dict) else {}

    if "trace.db" in names:
        trace = read_database(lambda: read_member(archive, "trace.db"))
        trace.summary = document("summary.json") or None
        return trace
    listed = document("manifest.json").get("files")
    usual = [f"telemetry{suffix}" for suffix in SUFFIXES]
    wanted = set(map(str, listed if isinstance(listed, list) else usual))
    # The same records may be there in several formats, so one format is read.
    for suffix in SUFFIXES:
        if found := [name for name in names if name in wanted and name.endswith(suffix)]:
            bad = Malformed()
            records = (r for n in found for r in records_in(n, read_member(archive, n), bad))
            return replace(trace_of(records, "jsonl"), malformed=bad)
    raise InputError("It holds neither a trace.db nor telemetry.")
