"""Whether two sets of files are one game. docs/warehouse.md states the rule."""

import hashlib
from collections.abc import Mapping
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


def kept_source(folder: Path, entry: Entry) -> Source:
    """The lab's copy of an episode."""
    return Source(folder, files={name: File(folder / name) for name in entry.files})


def document_in(source: Source, name: str) -> dict[str, Any]:
    """One of its JSON files. Empty if that is absent or unreadable, which an import reports."""
    with suppress(InputError):
        found = parse_json(source.files[name].read(), name) if name in source.files else None
        return found if isinstance(found, dict) else {}
    return {}


def row_of(source: Source) -> dict[str, Any]:
    """Its own row, if that says who sat where, or else with the one from a roster."""
    own = document_in(source, sources.ROW)
    return own if names_seats(own) else own | (source.row or {})


def seats_in(row: Mapping[str, Any]) -> dict[int, SeatedPlayer]:
    with suppress(InputError):
        return participants(row)
    return {}


def names_of(source: Source) -> list[str]:
    """Whatever in its row sets this game apart from all others."""
    row = document_in(source, sources.ROW)
    job = value_in(row, "job_id") or value_in(mapping_in(row, "tags"), "job_id")
    ids = row_ids(row)
    if ids and source.files[sources.ROW].path.name == "episode_request.json":
        recorded = Source(source.path, files={sources.ROW: File(source.path / sources.ROW)})
        ids += row_ids(document_in(recorded, sources.ROW))  # the league's record, beside it
    names = [*dict.fromkeys(ids), *(f"job {one}" for one in [sources.platform_id(job)] if one)]
    if not names and own_id(row):
        # A script's own number means this game only together with all that is said of it.
        names.append(f"row {digest_of([row, document_in(source, sources.RESULTS)])[:24]}")
    return names


def roster_keys(source: Source) -> list[str]:
    """What a roster may call it."""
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
    """For an episode with no id and no replay. Equal results may be two games, so all counts."""
    replay = source.files.get(sources.REPLAY)
    hashed, total = hashlib.sha256(replay.read(inflate=False) if replay else b""), 0
    for _, file in sorted(source.files.items()):
        content = file.read(inflate=False)
        check_size(total := total + len(content), MAX_ARCHIVE_BYTES, "The episode's evidence")
        hashed.update(b"\0" + content)
    return hashed.hexdigest()


def replay_content(source: Source) -> bytes:
    """Its replay, inflated. Nothing if it has none that can be read."""
    with suppress(InputError, KeyError):
        return inflate_if_compressed(source.files[sources.REPLAY].read(inflate=False), "The replay")
    return b""


def difference(one: Source, other: Source, *, compare_replays: bool) -> str | None:
    """What shows that these are two games. None if either may be a part of the other."""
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
