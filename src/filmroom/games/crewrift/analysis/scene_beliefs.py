"""What each traced seat believed, for the viewer. A policy may log anything, so all is checked."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from filmroom.plugin.viewer import EpisodeTables

_LONGEST_WORD = 60
_LARGEST_NUMBER = 1e9


def beliefs(tables: EpisodeTables, slots: Mapping[str, int]) -> dict[int, dict[str, list[Any]]]:
    """By slot, series of `[tick, value]` with an entry for each change. `slots` is by colour."""
    found: defaultdict[int, dict[str, list[Any]]] = defaultdict(
        lambda: {"modes": [], "intents": [], "places": [], "suspicions": []}
    )
    entries = (*_from_positions(tables, slots), *_from_events(tables, slots))
    for slot, name, tick, value in sorted(entries, key=lambda entry: entry[2]):
        series = found[slot][name]
        if not series or series[-1][1] != value:
            series.append([tick, value])
    return dict(found)


def _from_positions(
    tables: EpisodeTables, slots: Mapping[str, int]
) -> Iterator[tuple[int, str, int, Any]]:
    for row in tables.rows(
        f"""
        SELECT slot, server_tick, x, y, visible, mode[:{_LONGEST_WORD}] AS mode,
            intent[:{_LONGEST_WORD}] AS intent
        FROM trace_positions WHERE server_tick IS NOT NULL ORDER BY slot, tick
        """
    ):
        slot, tick = row["slot"], row["server_tick"]
        if row["mode"]:
            yield slot, "modes", tick, row["mode"]
        yield slot, "intents", tick, row["intent"]
        places = {
            slots[seen["c"]]: [seen["x"], seen["y"]]
            for seen in _objects(_parsed(row["visible"]))
            if _is_colour(seen.get("c"), slots) and all(_is_number(seen.get(a)) for a in "xy")
        }
        places.pop(slot, None)  # it lists itself too, but acts on its own x and y
        if row["x"] is not None and row["y"] is not None:
            places[slot] = [row["x"], row["y"]]
        yield slot, "places", tick, [[who, *at] for who, at in sorted(places.items())]


def _from_events(
    tables: EpisodeTables, slots: Mapping[str, int]
) -> Iterator[tuple[int, str, int, Any]]:
    for row in tables.rows(
        """
        SELECT slot, server_tick, event, data FROM trace_events
        WHERE server_tick IS NOT NULL
            AND event IN ('mode_entered', 'domain.suspicion_snapshot', 'domain.suspicion_tick')
        ORDER BY slot, tick
        """
    ):
        if not isinstance(data := _parsed(row["data"]), dict):
            continue
        if row["event"] != "mode_entered":
            yield row["slot"], "suspicions", row["server_tick"], _suspicions(data, slots)
        elif isinstance(data.get("mode"), str):
            yield row["slot"], "modes", row["server_tick"], data["mode"][:_LONGEST_WORD]


def _suspicions(data: Mapping[str, Any], slots: Mapping[str, int]) -> list[tuple[int, float]]:
    """Pairs of slot and believed chance, the most suspected first."""
    ranking = _objects(data.get("ranking"))
    pairs: list[tuple[Any, Any]] = [(entry.get("color"), entry.get("p")) for entry in ranking]
    if isinstance(data.get("p"), dict):
        pairs += data["p"].items()
    known = {slots[c]: round(p, 2) for c, p in pairs if _is_colour(c, slots) and _is_number(p)}
    return sorted(known.items(), key=lambda pair: (-pair[1], pair[0]))


def _parsed(text: str | None) -> object:
    try:
        return json.loads(text or "")
    except (ValueError, RecursionError):
        return None


def _objects(value: object) -> list[dict[str, Any]]:
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def _is_colour(value: object, slots: Mapping[str, int]) -> bool:
    return isinstance(value, str) and value in slots


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) < _LARGEST_NUMBER
