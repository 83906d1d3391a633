"""The sets of seats that a policy is compared with: another version, the leaders, or its wins."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from filmroom.analysis.clusters import clusters_of
from filmroom.analysis.survey import natural_order
from filmroom.errors import InputError, did_you_mean
from filmroom.warehouse.store import Tables

ContrastKind = Literal["version", "leaders", "wins"]
Mask = NDArray[np.bool_]

FEWEST_CLUSTERS = 10
_MOST_LEADERS = 3
_FEWEST_LEADER_SEATS = 20


def _to_array(column: pa.ChunkedArray) -> NDArray[Any]:
    """A column as an array, with one copy of each text."""
    if column.type != pa.string():
        return np.asarray(column.to_numpy())
    texts = pc.unique(column)
    return np.asarray(np.array(texts.to_pylist(), object)[pc.index_in(column, texts).to_numpy()])


class Seats:
    """Every seat of the valid episodes, as parallel arrays.

    Attributes:
        cluster: A number for the seat's cluster. See `clusters_of`.
        filler: Whether the seat was an opponent in an eval set.
        tested: Whether it was under test in an eval set.
    """

    def __init__(self, tables: Tables) -> None:
        table = tables.query(
            """
            SELECT episode_id, slot, policy, coalesce(role, '') AS role, win,
                subject IS false AS filler, subject IS true AS tested,
                replay_digest IS NOT NULL AS has_replay, block IS NOT NULL AS in_block,
                coalesce(game_version, '') LIKE 'builtin-%' AS built_in,
                dense_rank() OVER (ORDER BY episode_id) - 1 AS episode,
                dense_rank() OVER (ORDER BY config_digest, game_version) AS conditions
            FROM seats JOIN episodes USING (episode_id)
            WHERE valid AND win IS NOT NULL AND policy IS NOT NULL ORDER BY episode_id, slot
            """
        )
        self._ids = pc.unique(table["episode_id"])
        column = {name: _to_array(table[name]) for name in table.column_names[1:]}
        self.tested, self.has_replay = column["tested"], column["has_replay"]
        self.slot, self.episode = column["slot"], column["episode"]
        self.policy, self.role = column["policy"], column["role"]
        clusters = clusters_of(tables)
        names = np.array([clusters[episode_id] for episode_id in self._ids.to_pylist()], object)
        self.win = column["win"]
        self.cluster = np.unique(names, return_inverse=True)[1][self.episode]
        self.filler, self.in_block = column["filler"], column["in_block"]
        self.built_in, self.conditions = column["built_in"], column["conditions"]
        self.labels: list[str] = sorted(set(self.policy), key=natural_order)
        self._codes = pc.index_in(table["policy"], pa.array(self.labels, pa.string())).to_numpy()

    def __len__(self) -> int:
        return len(self.slot)

    def episode_id(self, seat: int) -> str:
        return str(self._ids[int(self.episode[seat])].as_py())

    def episode_ids(self, chosen: Mask) -> list[str]:
        ids: list[str] = self._ids.take(np.unique(self.episode[chosen])).to_pylist()
        return ids

    def in_episodes(self, episode_ids: pa.ChunkedArray | pa.Array) -> Mask:
        return np.asarray(pc.is_in(self._ids, episode_ids).take(self.episode))

    def aligned(self, per_seat: pa.Table, columns: Sequence[str]) -> list[NDArray[np.float64]]:
        """Returns columns of a table with a row per seat, in these seats' order. NaN is missing."""
        episodes = pc.index_in(per_seat["episode_id"], self._ids).fill_null(len(self._ids))
        slots = per_seat["slot"].to_numpy()
        shape = len(self._ids) + 1, max(slots.max(initial=0), self.slot.max(initial=0)) + 1
        found = []
        for name in columns:
            grid = np.full(shape, np.nan)
            grid[episodes.to_numpy(), slots] = per_seat[name].to_numpy()
            found.append(grid[self.episode, self.slot])
        return found

    def label_of(self, name: str) -> str:
        """Returns the name if it is a label, or else the label of its newest version."""
        versions = [label for label in self.labels if name in (label, _family(label))]
        if not versions:
            hint = did_you_mean(name, self.labels) or "Import or play some episodes first."
            raise InputError(f"No valid episode has the policy {name!r}. {hint}")
        return name if name in versions else versions[-1]

    def all_of(self, label: str) -> Mask:
        seats: Mask = self._codes == self.labels.index(label)
        return seats

    def of(self, label: str) -> Mask:
        """Returns a policy's seats under test, or all of its seats if it was never under test."""
        seats = self.all_of(label)
        return tested if (tested := seats & ~self.filler).any() else seats

    def clusters_in(self, chosen: Mask) -> int:
        return int(np.count_nonzero(np.bincount(self.cluster[chosen])))


@dataclass(frozen=True)
class Contrast:
    """Two sets of seats to compare, in one role.

    `ours` are the policy's seats. For the kind `wins`, `ours` are its losses and `theirs` its wins.
    """

    kind: ContrastKind
    role: str | None
    our_label: str
    their_label: str
    ours: Mask
    theirs: Mask
    group: str | None = None
    is_against_house: bool = False
    their_policies: int = 1

    def within(self, chosen: Mask) -> Self:
        return replace(self, ours=self.ours & chosen, theirs=self.theirs & chosen)


def contrasts(
    seats: Seats,
    label: str,
    against: Sequence[str],
    role: str | None,
    groups: Mapping[str | None, Mask],
) -> Iterator[Contrast]:
    """Yields a contrast per group, role and entry of `against`: `leaders`, `wins`, or a policy.

    With no entries, it uses the previous version, if there is one, the leaders and the wins.
    """
    own = seats.of(label)
    earlier = [
        other
        for other in seats.labels[: seats.labels.index(label)]
        if _family(other) == _family(label)
    ]
    if role and role not in set(seats.role[own]):
        raise InputError(f"{label} has no valid episode as {role}.")
    for group, in_group in groups.items():
        roles = [r for r in sorted(set(seats.role[own & in_group])) if role in (None, r)]
        for other in dict.fromkeys(against or [*earlier[-1:], "leaders", "wins"]):
            for played in roles:
                contrast = _contrast(seats, label, other, in_group & (seats.role == played))
                is_house = (
                    other != "wins" and not seats.tested[contrast.theirs & seats.built_in].all()
                )
                yield replace(contrast, role=played or None, group=group, is_against_house=is_house)


def _contrast(seats: Seats, label: str, other: str, among: Mask) -> Contrast:
    ours = seats.of(label) & among
    if other == "wins":
        return Contrast("wins", None, "its losses", "its wins", ours & ~seats.win, ours & seats.win)
    if other == "leaders":
        names = _leaders(seats, label, among)
        theirs = among & np.logical_or.reduce([ours & False, *map(seats.all_of, names)])
        leaders = ", ".join(names) or "the leaders"
        return Contrast("leaders", None, label, leaders, ours, theirs, their_policies=len(names))
    if (rival := seats.label_of(other)) == label:
        raise InputError(f"{label} cannot be compared with itself. Name another policy.")
    matched = _matched(seats, ours, seats.of(rival) & among & ~seats.filler)
    return Contrast(
        "version", None, label, rival, *(matched or (ours, seats.all_of(rival) & among))
    )


def _family(label: str) -> str:
    return label.rpartition(":")[0] or label


def _leaders(seats: Seats, label: str, among: Mask) -> list[str]:
    """The few best rivals that win more than the policy in these seats, or else the best rival.

    A version that has only ever been under test is the user's own, and counts as a rival only if
    there is no other.
    """
    rates, is_own = {}, {}
    for other in set(seats.policy[among]):
        played = seats.all_of(other)
        if _family(other) != _family(label) and (played & among).sum() >= _FEWEST_LEADER_SEATS:
            rates[other] = float(seats.win[played & among].mean())
            is_own[other] = bool(seats.tested[played].all())
    rivals = [other for other in rates if not is_own[other]] or list(rates)
    best = sorted(rivals, key=lambda other: (-rates[other], natural_order(other)))[:_MOST_LEADERS]
    own = seats.win[seats.of(label) & among].mean()
    return [other for other in best if rates[other] > own] or best[:1]


def _matched(seats: Seats, ours: Mask, theirs: Mask) -> tuple[Mask, Mask] | None:
    """The seats of the blocks in which both were under test, or None if there are too few."""
    blocks = (seats.cluster[side & seats.in_block] for side in (ours, theirs))
    shared = np.intersect1d(*blocks)
    if len(shared) < 2 * FEWEST_CLUSTERS:
        return None
    in_shared = np.isin(seats.cluster, shared)
    return ours & in_shared, theirs & in_shared
