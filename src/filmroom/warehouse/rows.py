"""Reading an episode's row leniently, since saved rows come from many tools."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from filmroom.errors import InputError
from filmroom.files.spelling import spelt_as
from filmroom.warehouse.sources import EPISODE_ID

_MOST_SEATS = 1024


@dataclass(frozen=True)
class Participant:
    """Who sat in a seat: its policy, and every name by which a results file might call it."""

    policy: str
    names: tuple[str | None, ...] = ()


def value_in(document: Mapping[str, Any], key: str, default: Any = None) -> Any:
    """The value of a key, in whatever case and spacing the key was saved."""
    return document.get(spelt_as(key, document), default)


def text_in(document: Mapping[str, Any], *keys: str) -> str | None:
    """The first of these keys that holds text."""
    return next((v for key in keys if isinstance(v := value_in(document, key), str) and v), None)


def mapping_in(document: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    value = value_in(document, key)
    return value if isinstance(value, Mapping) else {}


def objects_in(document: Mapping[str, Any], key: str) -> list[Mapping[str, Any]]:
    value = value_in(document, key)
    return [item for item in value if isinstance(item, Mapping)] if isinstance(value, list) else []


def row_id(row: Mapping[str, Any]) -> str | None:
    """The `ereq_` id in a row."""
    ids = (value_in(row, key) for key in ("id", "episode_request_id", "ereq_id"))
    return next((v for v in ids if isinstance(v, str) and re.fullmatch(EPISODE_ID, v)), None)


def names_seats(row: Mapping[str, Any]) -> bool:
    """Whether a row names its policies, and does not merely give their ids."""
    return bool(objects_in(row, "participants") or objects_in(row, "policy_results"))


def participants(row: Mapping[str, Any]) -> dict[int, Participant]:
    """The participants of an episode row or of a league's recorded episode, by slot."""
    configured = [text_in(p, "name") for p in objects_in(mapping_in(row, "game_config"), "players")]
    seated: dict[int, Participant] = {}
    for place, entry in enumerate(
        objects_in(row, "participants") or objects_in(row, "policy_results")
    ):
        details = {**mapping_in(entry, "policy"), **entry}
        name = text_in(details, "policy_name", "name", "label", "policy_version_id")
        version = _whole(value_in(details, "version", value_in(details, "policy_version")))
        if name is None:
            raise InputError(f"In episode.json, participant {place} has no name.")
        label = unicodedata.normalize("NFC", name.strip())
        label += f":v{version}" if type(version) is int and ":v" not in name else ""
        agents = [value_in(agent, "agent_id") for agent in objects_in(entry, "agents")]
        for slot in map(_whole, agents or [value_in(entry, "position", place)]):
            if type(slot) is not int or not 0 <= slot < _MOST_SEATS or slot in seated:
                raise InputError(f"In episode.json, the seat {slot!r} is invalid or given twice.")
            in_config = configured[slot] if slot < len(configured) else None
            seated[slot] = Participant(
                label, (in_config, text_in(details, "player_name"), name, label)
            )
    if not seated and isinstance(ids := value_in(row, "policy_version_ids"), list):
        return {slot: Participant(str(version_id)) for slot, version_id in enumerate(ids)}
    return seated


def _whole(value: Any) -> Any:
    """3 for the 3.0, "3" and "v3" that data frames and shells save. Anything else as it is."""
    found = re.fullmatch(r"[vV]?([0-9]{1,9})(\.0)?", str(value).strip())
    return int(found[1]) if found else value


def positions_by_slot(names: list[str | None], seated: Mapping[int, Participant]) -> dict[int, int]:
    """Which participant is behind each of the results' names, where those name the participants.

    Raises:
        InputError: The order differs, and a name does not settle which policy is meant.
    """
    same = {slot: slot for slot in range(len(names))}
    if sorted(seated) != list(same) or None in names:
        return same
    for spelt in (names, [re.sub(r" \(\d+\)$", "", name or "") for name in names]):
        for naming in zip(*(seated[slot].names for slot in same), strict=False):
            if list(naming) == spelt:
                return same
            if sorted(map(str, naming)) != sorted(map(str, spelt)):
                continue
            holders = {name: [slot for slot in same if naming[slot] == name] for name in naming}
            if any(len({seated[slot].policy for slot in slots}) > 1 for slots in holders.values()):
                raise InputError(
                    "The results name the players in another order than the participants, and "
                    "one name stands for several versions, so the seats cannot be matched."
                )
            return {slot: holders[name].pop(0) for slot, name in enumerate(spelt)}
    return same
