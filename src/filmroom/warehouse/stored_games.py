"""Comparing a seat table's games with the rows that the lab already has."""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from filmroom.plugin.protocol import Reconstruction
from filmroom.warehouse.parts import Entry
from filmroom.warehouse.seat_tables import TableGame
from filmroom.warehouse.store import Warehouse
from filmroom.warehouse.version_labels import could_be_same

_NOT_FACTS = ("slot", "policy", "failure")
_JUDGED = ("invalid_reason", "winner", "warnings")


@dataclass
class StoredGame:
    """An episode's row, its seats, and the values of other columns by slot and metric."""

    episode: dict[str, Any] = field(default_factory=dict)
    seats: list[dict[str, Any]] = field(default_factory=list)
    columns: dict[tuple[int, str], float] = field(default_factory=dict)

    def difference(self, game: TableGame, entry: Entry) -> str | None:
        """Returns what shows that the two are different games, or None if they may be the same."""
        seats = game.account.seats
        if len(seats) != len(self.seats):
            return None if _is_part(seats, self.seats, entry.seated) else f"{len(self.seats)} seats"
        configs = self.episode["config_digest"], game.account.episode["config_digest"]
        if entry.table_digest and _differ(*configs):
            return f"the config {configs[0]}"
        builds = self.episode["coworld_id"], game.account.episode["coworld_id"]
        if entry.table_digest and not any(builds):
            builds = self.episode["game_version"], game.account.episode["game_version"]
        if all(builds) and builds[0] != builds[1]:
            return f"the build {builds[0]}"
        # A replay can show a winner that the results, and so a table, have lost.
        both_decided = self.episode["valid"] and not game.account.episode["invalid_reason"]
        for slot, (stored, seat) in enumerate(zip(self.seats, seats, strict=True)):
            if entry.seated and not _same_policy(stored, seat):
                return f"{stored['policy']} in seat {slot}"
            facts = seat if entry.table_digest else ("role", "win") if both_decided else ()
            for key in facts:
                if key not in _NOT_FACTS and _differ(seat[key], stored.get(key)):
                    return f"{key} = {stored[key]} in seat {slot}"
        for (slot, name), value in game.columns.items():
            if _differ(value, self.columns.get((slot, name))):
                return f"{name} = {self.columns[slot, name]:g} in seat {slot}"
        return None

    def lacks_part_of(self, game: TableGame) -> bool:
        """Whether the table says more of the same game."""
        if len(game.account.seats) != len(self.seats):
            return len(game.account.seats) > len(self.seats)
        pairs = [
            (game.account.episode, self.episode),
            *zip(game.account.seats, self.seats, strict=True),
        ]
        return not game.columns.keys() <= self.columns.keys() or any(
            (value is not None and stored.get(key) is None and key not in (*_JUDGED, "version_id"))
            or (key == "policy" and len(value) > len(stored[key]))
            for new, stored in pairs
            for key, value in new.items()
        )

    def joined_with(self, game: TableGame) -> TableGame:
        """All that is known of the game, from either."""
        account = game.account
        if len(account.seats) > len(self.seats):
            return game
        if len(account.seats) < len(self.seats):
            warnings = [*filter(None, [self.episode["warnings"]])]
            whole = Reconstruction(self.episode, self.seats, warnings=warnings)
            return game._replace(account=whole, columns=self.columns)
        stored = {key: value for key, value in self.episode.items() if key not in _JUDGED}
        seats = [
            _filled(new, old) | {"policy": max(new["policy"], old["policy"], key=len)}
            for new, old in zip(account.seats, self.seats, strict=True)
        ]
        joined = Reconstruction(_filled(account.episode, stored), seats, warnings=account.warnings)
        return game._replace(account=joined, columns=self.columns | game.columns)


def stored_games(warehouse: Warehouse, episode_ids: Collection[str]) -> dict[str, StoredGame]:
    games = defaultdict[str, StoredGame](StoredGame)
    if not episode_ids:
        return games
    with warehouse.open_for_import(episode_ids) as tables:
        for row in tables.rows("FROM episodes"):
            games[row.pop("episode_id")].episode = row
        for row in tables.rows("FROM seats ORDER BY slot"):
            games[row.pop("episode_id")].seats.append(row)
        for key, slot, name, value in tables.tuples("FROM seat_results"):
            games[key].columns[slot, name] = value
    return games


def _same_policy(one: dict[str, Any], other: dict[str, Any]) -> bool:
    """Whether two seats' labels are equal, but for a version that one of them leaves out."""
    short, long = sorted((one, other), key=lambda seat: len(seat["policy"] or ""))
    if long["version_id"] and (long["policy"] or "").startswith(f"{short['policy']}:"):
        return True
    return could_be_same(one["policy"] or "", other["policy"] or "")


def _is_part(one: list[dict[str, Any]], other: list[dict[str, Any]], is_seated: bool) -> bool:
    """Whether each seat of the shorter list is one of the longer's."""
    few, many = sorted((one, other), key=len)
    left = list(many)
    for seat in few:
        alike = (
            each
            for each in left
            if (_same_policy(seat, each) or not is_seated)
            and not any(_differ(seat[key], each[key]) for key in ("role", "win", "score"))
        )
        if (found := next(alike, None)) is None:
            return False
        left.remove(found)
    return True


def _differ(one: object, other: object) -> bool:
    if isinstance(one, float) and isinstance(other, float):
        return not math.isclose(one, other, rel_tol=1e-5)  # a file may hold fewer digits
    return one is not None and other is not None and one != other


def _filled(new: dict[str, Any], stored: dict[str, Any]) -> dict[str, Any]:
    return stored | {key: v for key, v in new.items() if v is not None or key not in stored}
