"""The seats that a policy held in each episode, and how each episode counts in a test."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from filmroom.analysis.clusters import clusters_of
from filmroom.errors import InputError, did_you_mean
from filmroom.stats.launches import Treatment, treatment
from filmroom.warehouse.store import Tables
from filmroom.wire.base import INCONCLUSIVE

# Failures that Coworld's contract attributes to the platform, and that are safe to launch again.
_PLATFORM_FAULTS = frozenset(
    [
        "platform_error",
        "player_never_started",
        "node_disruption",
        "worker_error",
        "worker_oom",
        "config_error",
        "artifact_transport_error",
        "player_file_unavailable",
        "player_file_mismatch",
    ]
)
# A game with no outcome and no failed seat is treated as aborted.
_ABORTED = (
    "no_winner",
    "wrong_role_counts",
    "roster_not_full",
    "inconsistent_results",
    "cancelled",
)
_NOT_YET_KNOWN = ("unfinished", "no_results", "partial_replay")


class SeatRow(NamedTuple):
    """One row of `seats`."""

    slot: int
    policy: str | None
    role: str | None
    win: bool | None
    failure: str | None
    subject: bool | None
    score: float | None = None


@dataclass(frozen=True)
class Appearance:
    """One policy in one episode. The fields from `episode_id` on are columns of `episodes`.

    Attributes:
        own: The policy's seats under test.
        others: All other seats.
        cluster: See `clusters_of`.
    """

    policy: str
    own: tuple[SeatRow, ...]
    others: tuple[SeatRow, ...]
    cluster: str
    episode_id: str
    invalid_reason: str | None = None
    began: bool | None = None
    error_type: str | None = None
    replay_digest: str | None = None
    game_version: str | None = None
    config_digest: str | None = None
    scoring: str | None = None
    block: str | None = None
    arm: str | None = None
    field: str | None = None
    planned_role: str | None = None
    results_disputed: bool = False
    setup_digest: str | None = None
    repeat_digest: str | None = None
    coworld_id: str | None = None

    @property
    def pairing(self) -> str:
        """The key by which two arms' episodes are paired: the block, or else the cluster."""
        return self.block or self.cluster

    @property
    def counts(self) -> bool:
        """Whether a verdict reads it, with its own result or as a failure."""
        return self.treatment in (Treatment.KEEP, Treatment.WORST)

    @property
    def own_failure(self) -> bool:
        return any(seat.failure for seat in self.own)

    @cached_property
    def treatment(self) -> Treatment | None:
        """How a verdict counts it. None while it is unfinished, or its evidence is not in."""
        if self.invalid_reason in _NOT_YET_KNOWN:
            return None
        if self.error_type == INCONCLUSIVE:  # even if the replay shows a seat being cut off
            return Treatment.VOID
        blamed = any(seat.failure for seat in (*self.own, *self.others))
        void = self.began is False or (
            self.invalid_reason is not None
            and not blamed
            and (self.invalid_reason in _ABORTED or self.error_type in _PLATFORM_FAULTS)
        )
        has_result = any(seat.win is not None for seat in self.own)
        return treatment(
            failed_before_play=void, own_failure=self.own_failure, has_result=has_result
        )

    def role_of(self, seat: SeatRow) -> str | None:
        """The role that a seat had, or was meant to have in an episode that left no record."""
        return seat.role or self.planned_role


_EPISODE_COLUMNS = tuple(Appearance.__dataclass_fields__)[4:]


def appearances(tables: Tables, policies: Collection[str]) -> list[Appearance]:
    """Returns every appearance of these policies, in launch order where that is known.

    Where an episode marks its seats under test, a policy's other seats are only opponents.
    """
    rows = tables.tuples(
        f"""
        SELECT {", ".join(f"any_value(e.{column})" for column in _EPISODE_COLUMNS)},
            {", ".join(f"list(s.{column} ORDER BY s.slot)" for column in SeatRow._fields)}
        FROM episodes e JOIN seats s USING (episode_id)
        WHERE episode_id IN (
            SELECT episode_id FROM seats WHERE list_contains($1, policy) AND subject IS NOT false
        )
        GROUP BY e.episode_id ORDER BY any_value(e.created_at), any_value(e.block), e.episode_id
        """,
        [list(policies)],
    )
    found, seat_of = [], cache(SeatRow)  # most seats are like many others, and share one tuple
    clusters = clusters_of(tables)
    for row in rows:
        episode, columns = row[: len(_EPISODE_COLUMNS)], row[len(_EPISODE_COLUMNS) :]
        seats = [seat_of(*values) for values in zip(*columns, strict=True)]
        for policy in dict.fromkeys(policies):
            if own := tuple(s for s in seats if s.policy == policy and s.subject is not False):
                others = tuple(s for s in seats if s not in own)
                found.append(Appearance(policy, own, others, clusters[row[0]], *episode))
    return found


def versions_of(tables: Tables, name: str) -> list[str]:
    """Returns the name if it is a label in the warehouse, or else the labels of its versions."""
    query = "SELECT DISTINCT policy FROM seats WHERE policy IS NOT NULL ORDER BY policy"
    known = [row["policy"] for row in tables.rows(query)]
    if matches := [name] if name in known else [p for p in known if p.rpartition(":")[0] == name]:
        return matches
    raise InputError(f"No imported episode has the policy {name!r}. {did_you_mean(name, known)}")
