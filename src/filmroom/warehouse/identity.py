"""Deciding whether two sets of files are of the same game. docs/warehouse.md states the rule."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from filmroom._util.files import digest_of, parse_json
from filmroom._util.files.archives import MAX_ARCHIVE_BYTES
from filmroom._util.files.compression import inflate_if_compressed
from filmroom._util.files.disk import check_size
from filmroom._util.files.spelling import folded
from filmroom.errors import InputError
from filmroom.plugin.protocol import Game
from filmroom.warehouse import sources
from filmroom.warehouse.parts import Entry
from filmroom.warehouse.rows import (
    SeatedPlayer,
    mapping_in,
    names_seats,
    own_id,
    participants,
    row_ids,
    text_in,
    value_in,
)
from filmroom.warehouse.sources import File, Source
from filmroom.warehouse.version_labels import could_be_same
from filmroom.wire.base import FINAL_STATUSES

DERIVED = "ep_"  # begins an id that comes from an episode's content


def stored_source(folder: Path, entry: Entry) -> Source:
    """The lab's copy of an episode."""
    return Source(folder, files={name: File(folder / name) for name in entry.files})


def document_in(source: Source, name: str) -> dict[str, Any]:
    """Returns one of an episode's JSON files, or {} if it is absent or unreadable."""
    with suppress(InputError):
        found = parse_json(source.files[name].read(), name) if name in source.files else None
        return found if isinstance(found, dict) else {}
    return {}


def row_of(source: Source) -> dict[str, Any]:
    """Returns the episode's row. If that does not say who sat where, a roster's row is added."""
    own = document_in(source, sources.ROW)
    return own if names_seats(own) else own | (source.row or {})


def seats_in(row: Mapping[str, Any]) -> dict[int, SeatedPlayer]:
    with suppress(InputError):
        return participants(row)
    return {}


def ids_in(row: Mapping[str, Any], more_ids: Sequence[str] = ()) -> list[str]:
    """Returns the platform's ids that a row gives its game, then `more_ids`, then its job's id."""
    job = sources.platform_id(
        value_in(row, "job_id") or value_in(mapping_in(row, "tags"), "job_id")
    )
    return [*dict.fromkeys([*row_ids(row), *more_ids]), *([f"job {job}"] if job else [])]


def names_of(source: Source) -> list[str]:
    """Returns everything in its row that identifies this game."""
    row, more_ids = document_in(source, sources.ROW), []
    if row_ids(row) and source.files[sources.ROW].path.name == "episode_request.json":
        recorded = Source(source.path, files={sources.ROW: File(source.path / sources.ROW)})
        more_ids = row_ids(document_in(recorded, sources.ROW))  # the league's record, beside it
    names = ids_in(row, more_ids)
    if not names and own_id(row):
        # A script's own number means this game only together with all that is said of it.
        names.append(f"row {digest_of([row, document_in(source, sources.RESULTS)])[:24]}")
    return names


def roster_keys(source: Source) -> list[str]:
    """Returns the ids under which a roster may list the episode."""
    keys = (source.episode_id, own_id(document_in(source, sources.ROW)), source.path.name)
    return [key for key in keys if key]


def replay_digest_of(source: Source, game: Game) -> str | None:
    if sources.REPLAY not in source.files:
        return None
    content = source.files[sources.REPLAY].read(inflate=False)
    with suppress(InputError):
        return game.replay_digest(content)
    return None


def content_digest(source: Source) -> str:
    """Returns a hash of all of an episode's files, to identify one with no id and no replay."""
    replay = source.files.get(sources.REPLAY)
    hashed, total = hashlib.sha256(replay.read(inflate=False) if replay else b""), 0
    for _, file in sorted(source.files.items()):
        content = file.read(inflate=False)
        check_size(total := total + len(content), MAX_ARCHIVE_BYTES, "The episode's evidence")
        hashed.update(b"\0" + content)
    return hashed.hexdigest()


def replay_content(source: Source) -> bytes:
    """Returns the episode's replay, decompressed. It is empty if there is no readable one."""
    with suppress(InputError, KeyError):
        return inflate_if_compressed(source.files[sources.REPLAY].read(inflate=False), "The replay")
    return b""


def difference(one: Source, other: Source, *, compare_replays: bool) -> str | None:
    """Returns what shows that these are two games, or None if they may be the same one."""
    if compare_replays:
        shorter, longer = sorted(map(replay_content, (one, other)), key=len)
        if not longer.startswith(shorter):
            return "another replay"
    ours, theirs = (
        {folded(key): value for key, value in document_in(each, sources.RESULTS).items()}
        for each in (one, other)
    )
    if any(ours[key] != theirs[key] for key in ours.keys() & theirs.keys()):
        return "other results"
    rows = [row_of(each) for each in (one, other)]
    if all(map(names_seats, rows)):
        seated, seated_too = map(seats_in, rows)
        for slot in sorted(seated.keys() & seated_too.keys()):
            if not could_be_same(seated[slot].policy, policy := seated_too[slot].policy):
                return f"{policy} in seat {slot}"
    return None


def has_since_ended(new: Source, kept: Source) -> bool:
    """Whether the lab's row of an episode was fetched while the episode was under way."""
    statuses = (text_in(row_of(each) | (each.row or {}), "status") for each in (new, kept))
    now, before = ((status or "").lower() for status in statuses)
    return now in FINAL_STATUSES and before not in ("", *FINAL_STATUSES)
