"""Opening a player's artifact zip, and telling its lineage by its members."""

import zipfile
import zlib
from pathlib import Path

from filmroom.errors import InputError
from filmroom.files import parse_json
from filmroom.games.crewrift.artifacts.database import read_database
from filmroom.games.crewrift.artifacts.telemetry import SUFFIXES, records_in, trace_of
from filmroom.games.crewrift.artifacts.trace import Trace

MAX_MEMBER_BYTES = 2**30


def read_artifact(path: Path) -> Trace:
    """The trace in an artifact.

    Raises:
        InputError: It is damaged, or of neither lineage.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError) as error:
        raise InputError(f"it is not a readable zip: {error}") from None


def _read(archive: zipfile.ZipFile) -> Trace:
    names = archive.namelist()

    def member(name: str) -> bytes:
        if archive.getinfo(name).file_size > MAX_MEMBER_BYTES:
            raise InputError(f"{name} is larger than the limit of {MAX_MEMBER_BYTES // 2**20} MiB")
        return archive.read(name)

    def document(name: str) -> dict[str, object]:
        content = parse_json(member(name), name) if name in names else None
        return content if isinstance(content, dict) else {}

    if "trace.db" in names:
        trace = read_database(lambda: member("trace.db"))
        trace.summary = document("summary.json") or None
        return trace
    listed = document("manifest.json").get("files")
    wanted = listed if isinstance(listed, list) else [f"telemetry{end}" for end in SUFFIXES]
    # The same records may be there in several formats, so one format is read.
    for suffix in SUFFIXES:
        if found := [name for name in names if name in wanted and name.endswith(suffix)]:
            return trace_of((r for name in found for r in records_in(name, member(name))), "jsonl")
    raise InputError("it holds neither a trace.db nor telemetry")
