"""A policy's part in each episode, and what each counts as once failures are accounted for."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from filmroom.errors import InputError, did_you_mean
from filmroom.stats.launches import Treatment, treatment
from filmroom.warehouse.store import Tables

# Failures that Coworld's contract puts down to the platform, and that are safe to launch again.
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
        "episode_inconclusive",
    ]
)
# A game with no outcome and nobody to blame was aborted, for all that anyone can tell.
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
    """One policy in one episode. `own` are its seats under test, and `others` all the rest."""

    policy: str
    own: tuple[SeatRow, ...]
    others: tuple[SeatRow, ...]
    episode_id: str
    invalid_reason: str | None
    began: bool | None
    error_type: str | None
    replay_status: str | None
    replay_digest: str | None
    game_version: str | None
    config_digest: str | None
    scoring: str | None
    block: str | None
    arm: str | None
    field: str | None
    purpose: str | None
    planned_role: str | None
    warnings: str | None
    setup_digest: str | None = None
    repeat_digest: str | None = None
    coworld_id: str | None = None

    @property
    def cluster(self) -> str:
        """What it is not independent of: its block, or else any repeat of the very same game."""
        return self.block or self.repeat_digest or self.replay_digest or self.episode_id

    @property
    def own_failure(self) -> bool:
        return any(seat.failure for seat in self.own)

    @cached_property
    def treatment(self) -> Treatment | None:
        """How a verdict counts it. None while it is unfinished, or its evidence is not in."""
        if self.invalid_reason in _NOT_YET_KNOWN:
            return None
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


_EPISODE_COLUMNS = tuple(Appearance.__dataclass_fields__)[3:]


def appearances(tables: Tables, policies: Collection[str]) -> list[Appearance]:
    """Every appearance of these policies, in launch order where that is known.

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
    for row in rows:
        episode, columns = row[: len(_EPISODE_COLUMNS)], row[len(_EPISODE_COLUMNS) :]
        seats = [seat_of(*values) for values in zip(*columns, strict=True)]
        for policy in dict.fromkeys(policies):
            if own := tuple(s for s in seats if s.policy == policy and s.subject is not False):
                found.append(
                    Appearance(policy, own, tuple(s for s in seats if s not in own), *episode)
                )
    return found


def versions_of(tables: Tables, name: str) -> list[str]:
    """The labels in the warehouse that a name stands for: itself, or else each of its versions."""
    query = "SELECT DISTINCT policy FROM seats WHERE policy IS NOT NULL ORDER BY policy"
    known = [row["policy"] for row in tables.rows(query)]
    if matches := [name] if name in known else [p for p in known if p.rpartition(":")[0] == name]:
        return matches
    raise InputError(f"No imported episode has the policy {name!r}. {did_you_mean(name, known)}")
