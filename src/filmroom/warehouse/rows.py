"""Reading an episode's row leniently, since saved rows come from many tools."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from filmroom._util.files.spelling import spelt_as
from filmroom.errors import InputError
from filmroom.warehouse.sources import platform_id

_MOST_SEATS = 1024


@dataclass(frozen=True)
class SeatedPlayer:
    """Who sat in a seat: its policy, and every name by which a results file might call it."""

    policy: str
    names: tuple[str | None, ...] = ()
    version_id: str | None = None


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
    """A row's `ereq_` id, or else the UUID of a league's recorded episode."""
    return next(iter(row_ids(row)), None)


def own_id(row: Mapping[str, Any]) -> str | None:
    """What a row calls its game, even if that is only a script's own number."""
    given = (value_in(row, key) for key in ("id", "episode_id"))
    return next((str(whole_number(each)) for each in given if each is not None), None)


def row_ids(row: Mapping[str, Any]) -> list[str]:
    """Every id that a row gives its game, the best first."""
    values = [value_in(row, key) for key in ("id", "episode_request_id", "ereq_id", "episode_id")]
    ids = dict.fromkeys(filter(None, map(platform_id, values)))
    return sorted(ids, key=lambda one: not one.startswith("ereq_"))


def build_of(row: Mapping[str, Any]) -> dict[str, str | None]:
    """The columns `game_version` and `coworld_id`. A league's rows give only the id, as a tag."""
    merged = {**mapping_in(row, "tags"), **{k: v for k, v in row.items() if v is not None}}
    coworld_id = text_in(merged, "coworld_id")
    stated = (value_in(merged, key) for key in ("coworld_version", "game_version"))
    version = next((str(each) for each in stated if type(each) in (str, int, float) and each), None)
    return {"game_version": version or coworld_id, "coworld_id": coworld_id}


def names_seats(row: Mapping[str, Any]) -> bool:
    """Whether a row names its policies, and does not merely give their ids."""
    return bool(objects_in(row, "participants") or objects_in(row, "policy_results"))


def participants(row: Mapping[str, Any]) -> dict[int, SeatedPlayer]:
    """The participants of an episode row or of a league's recorded episode, by slot."""
    configured = [text_in(p, "name") for p in objects_in(mapping_in(row, "game_config"), "players")]
    seated: dict[int, SeatedPlayer] = {}
    for place, entry in enumerate(
        objects_in(row, "participants") or objects_in(row, "policy_results")
    ):
        details = {**mapping_in(entry, "policy"), **entry}
        name = text_in(details, "policy_name", "name", "label", "policy_version_id")
        given = value_in(details, "version", value_in(details, "policy_version"))
        version = whole_number(given)
        version_id = text_in(details, "policy_version_id") or text_in(
            mapping_in(entry, "policy"), "id"
        )
        version_id = version_id or (
            str(version) if type(version) in (str, float) and version else None
        )
        if name is None:
            raise InputError(f"In episode.json, participant {place} has no name.")
        label = unicodedata.normalize("NFC", name.strip())
        label += f":v{version}" if type(version) is int and not re.search(r":v\d+$", label) else ""
        agents = [value_in(agent, "agent_id") for agent in objects_in(entry, "agents")]
        for slot in map(whole_number, agents or [value_in(entry, "position", place)]):
            if type(slot) is not int or not 0 <= slot < _MOST_SEATS or slot in seated:
                raise InputError(f"In episode.json, the seat {slot!r} is invalid or given twice.")
            in_config = configured[slot] if slot < len(configured) else None
            names = in_config, text_in(details, "player_name"), name, label
            seated[slot] = SeatedPlayer(label, names, version_id)
    if not seated and isinstance(ids := value_in(row, "policy_version_ids"), list):
        return {slot: SeatedPlayer(str(one), (), str(one)) for slot, one in enumerate(ids)}
    return seated


def whole_number(value: Any) -> Any:
    """3 for the 3.0, "3" and "v3" that data frames and shells save. Anything else as it is."""
    found = re.fullmatch(r"[vV]?([0-9]{1,9})(\.0)?", str(value).strip())
    return int(found[1]) if found else value


def positions_by_slot(
    names: list[str | None], seated: Mapping[int, SeatedPlayer]
) -> dict[int, int]:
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
