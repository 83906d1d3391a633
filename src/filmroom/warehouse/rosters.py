"""Who sat where, for evidence that does not say."""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from filmroom._util.files import parse_json, read_text
from filmroom.errors import InputError
from filmroom.warehouse.rows import (
    mapping_in,
    names_seats,
    objects_in,
    own_id,
    row_id,
    row_ids,
    value_in,
)
from filmroom.warehouse.seat_tables import ALIASES, TABLE_SUFFIXES, policy_label, version_id
from filmroom.warehouse.sources import platform_id
from filmroom.warehouse.tabular import read_table


@dataclass
class Roster:
    """Episode rows by id. The one under None stands for every other episode."""

    rows: dict[str | None, dict[str, Any]] = field(default_factory=dict)

    def row_for(self, *ids: str | None) -> dict[str, Any] | None:
        """The row of the first of these ids that has one."""
        by_any_id = ChainMap(self.rows, self._by_other_id)
        return next(
            (by_any_id[key] for key in (*filter(None, ids), None) if key in by_any_id), None
        )

    @cached_property
    def _by_other_id(self) -> dict[str | None, dict[str, Any]]:
        return {key: row for row in self.rows.values() for key in row_ids(row)}


def read_roster(path: Path) -> Roster:
    """Reads episode rows (alone, in pages or in a batch), a create body, a list, or a table."""
    if path.name.lower().endswith(TABLE_SUFFIXES):
        roster = Roster()
        for row in read_table(path, ("slot", "policy"), ALIASES):
            key = platform_id(row.text("episode_id")) or row.text("episode_id")
            seats = roster.rows.setdefault(key, {"participants": []})
            if (slot := row.whole("slot")) is None or not (policy := policy_label(row)):
                raise InputError(f"{row.where} lacks its slot or its policy.")
            seat = {"position": slot, "name": policy, "policy_version_id": version_id(row)}
            seats["participants"].append(seat)
        if not roster.rows:
            raise InputError(f"{path.name} has a header and no rows.")
        return roster
    text = read_text(path)
    try:
        documents = [parse_json(text, path)]
    except InputError:
        if not text.lstrip().partition("\n")[0].rstrip().endswith("}"):
            raise
        lines = enumerate((line.strip("\ufeff \t") for line in text.split("\n")), 1)
        documents = [parse_json(line, f"Line {n} of {path}") for n, line in lines if line]
    rows = [row for document in documents for row in _rows(document)]
    keys = [row_id(row) or (own_id(row) if len(rows) > 1 else None) for row in rows]
    roster = Roster(dict(zip(keys, rows, strict=True)))
    if any(key is None and row != roster.rows[None] for key, row in zip(keys, rows, strict=True)):
        raise InputError(f"{path} has several seatings, and no ids to say which game each is of.")
    if not roster.rows:
        raise InputError(
            f"{path} does not say who sat where. Give the output of `xp-request episodes --view "
            "results --jsonl`, or a JSON list of the policy in each seat."
        )
    return roster


def _rows(document: Any) -> Iterator[dict[str, Any]]:
    if isinstance(document, list) and document and all(isinstance(name, str) for name in document):
        yield {"participants": [{"name": name} for name in document]}
    elif isinstance(document, list):
        yield from (row for item in document for row in _rows(item))
    elif isinstance(document, Mapping):
        is_batch = value_in(document, "episodes") is not None
        batch = {"experience_request_id": value_in(document, "id")} if is_batch else {}
        for inner in (*objects_in(document, "entries"), *objects_in(document, "episodes")):
            yield from (batch | row for row in _rows(inner))
        if names_seats(document):
            yield dict(document)
        elif entries := objects_in(document, "roster"):
            yield {"participants": [_pinned(entry) for entry in entries]}


def _pinned(entry: Mapping[str, Any]) -> dict[str, Any]:
    policy = value_in(mapping_in(entry, "player"), "policy_ref")
    if not policy or (slot := value_in(entry, "slot", -1)) == -1:
        raise InputError(
            "That request rotates or draws its seats, so it does not say who sat where."
        )
    return {"position": slot, "name": policy}
