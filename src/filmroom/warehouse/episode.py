"""Reading one episode's folder: the game's rows for it, plus what the platform recorded."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from filmroom._util.files import digest_of, read_bytes, read_json
from filmroom._util.files.spelling import folded, respelt
from filmroom.errors import InputError
from filmroom.plugin.protocol import EpisodeEvidence, Game, Reconstruction
from filmroom.warehouse import sources
from filmroom.warehouse.rows import (
    build_of,
    mapping_in,
    objects_in,
    participants,
    positions_by_slot,
    text_in,
    whole_number,
)
from filmroom.warehouse.version_labels import Labels
from filmroom.wire.base import FINAL_STATUSES, INCONCLUSIVE
from filmroom.wire.jobs import NEVER_CONNECTED

_KEYS = ("scores", "names", "roles", "failed_policy_index", "game_config")
_TAGS = ("block", "arm", "field", "purpose", "planned_role")


def evidence_names(folder: Path) -> list[str]:
    """Returns the names of the files in one of the lab's episode folders, sorted."""
    names = []
    for prefix in ("", "logs/"):
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            found = os.listdir(f"{folder}/{prefix}")  # noqa: PTH208 - a tenth of the time of `glob`
            names += [prefix + name for name in found if name != "logs"]
    return sorted(names)


def read_episode(folder: Path, game: Game, labels: Labels | None = None) -> Reconstruction:
    """Reads a folder in the lab's own layout.

    Raises:
        InputError: Nothing in it is usable, or its parts contradict each other.
    """
    names = evidence_names(folder)

    def document(name: str) -> Mapping[str, Any]:
        try:
            content = read_json(folder / name) if name in names else {}
        except InputError as error:
            raise InputError(str(error).replace(str(folder / name), name)) from None
        if not isinstance(content, dict):
            raise InputError(f"{name} does not hold a JSON object.")
        return respelt(content, _KEYS)

    row, results = document(sources.ROW), document(sources.RESULTS)
    failure = {**row, **document(sources.ERROR)}
    if not (isinstance(results.get("scores"), list) and results["scores"]):
        has_failed = text_in(failure, "error_type") or _status_of(row) in ("failed", "cancelled")
        if sources.RESULTS in names and not has_failed:
            raise InputError("results.json has no list of scores.")
        results = {}
    listed = row.get("game_config")
    evidence = EpisodeEvidence(
        replay=read_bytes(folder / sources.REPLAY) if sources.REPLAY in names else None,
        results=results or None,
        config=document(sources.CONFIG) or (listed if isinstance(listed, dict) else None),
        logs={int(m[1]): folder / m[0] for m in map(sources.LOG.fullmatch, names) if m},
        artifacts={int(m[1]): folder / m[0] for m in map(sources.ARTIFACT.fullmatch, names) if m},
        events=sources.File(folder / sources.EVENTS).read() if sources.EVENTS in names else None,
    )
    account = game.reconstruct(evidence)
    if (named := text_in(row, "coworld_name")) and not folded(named).startswith(folded(game.name)):
        account.warnings.append(
            f"Its row says that it is a game of {named}, and this lab's game is {game.name}. "
            "Another game needs its own lab: `filmroom init DIR --manifest FILE`."
        )
    _seat_policies(account, row, _faulted(failure, document(sources.STATUS)), labels or {})
    _describe(account, row, text_in(failure, "error_type"))
    _add_roster_to_digests(account)
    return account


def _faulted(failure: Mapping[str, Any], status: Mapping[str, Any]) -> dict[int, str]:
    """How each seat failed, by position."""
    if text_in(failure, "error_type") == INCONCLUSIVE:
        return {}  # the exit codes are of players that the platform cut off
    absent = NEVER_CONNECTED in (text_in(failure, "message", "error") or "")
    faults = [(whole_number(failure.get("failed_policy_index")), "no_show" if absent else "crash")]
    for seat in objects_in(status, "players"):
        if (text_in(seat, "reason") or "").startswith(NEVER_CONNECTED):
            faults.append((seat.get("slot"), "no_show"))
        elif seat.get("exit_code"):
            faults.append((seat.get("slot"), "crash"))
    return {slot: fault for slot, fault in faults if type(slot) is int}


def _add_roster_to_digests(account: Reconstruction) -> None:
    """Sets the digests that identify repeated games. They are null for a failed or unseated one."""
    episode, roster = account.episode, [seat["policy"] for seat in account.seats]
    for column in ("setup_digest", "repeat_digest"):
        known = episode.get(column) and None not in roster and not episode.get("invalid_reason")
        episode[column] = digest_of([episode[column], roster])[:24] if known else None


def _seat_policies(
    account: Reconstruction, row: Mapping[str, Any], faulted: Mapping[int, str], labels: Labels
) -> None:
    seated, seats = participants(row), account.seats
    if seated and account.episode.get("invalid_reason") is None and max(seated) >= len(seats):
        raise InputError(f"episode.json seats {max(seated) + 1} players, but {len(seats)} played.")
    seats += [{} for _ in range(len(seats), max(seated, default=-1) + 1)]
    positions = positions_by_slot([seat.get("name") for seat in seats], seated)
    if any(slot != position for slot, position in positions.items()):
        account.warnings.append("The results list the players in another order; matched by name.")
    subjects = text_in(mapping_in(row, "tags"), "seats")
    for slot, seat in enumerate(seats):
        position = positions[slot]
        seat["policy"] = seat.get("name")
        if held := seated.get(position):
            seat["policy"] = labels.get((held.policy, held.version_id or ""), held.policy)
            seat["version_id"] = held.version_id
        seat["subject"] = None if subjects is None else str(position) in subjects.split(",")
        if position in faulted and not seat.get("failure"):
            seat["failure"] = faulted[position]
    if "no_show" in faulted.values():
        account.episode["began"] = False


def _status_of(row: Mapping[str, Any]) -> str:
    return (text_in(row, "status") or "").lower()


def _describe(account: Reconstruction, row: Mapping[str, Any], error_type: str | None) -> None:
    episode, tags = account.episode, mapping_in(row, "tags")
    status = _status_of(row) or ("failed" if error_type else None)
    if episode.get("invalid_reason") in ("no_results", "partial_replay"):
        if status is not None and status not in FINAL_STATUSES:
            episode["invalid_reason"] = "unfinished"
        elif status in ("failed", "cancelled"):
            episode["invalid_reason"] = status
    elif (error_type or status == "failed") and episode.get("invalid_reason") is None:
        episode["invalid_reason"] = "failed"  # a game can look normal after it has lost a player
    episode |= {tag: text_in(tags, tag) for tag in _TAGS}
    episode |= {
        "batch_id": text_in(row, "experience_request_id"),
        "status": status,
        "error_type": error_type,
        **build_of(row),
        "created_at": text_in(row, "created_at"),
    }
