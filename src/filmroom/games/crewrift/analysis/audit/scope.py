"""The seats that an audit reads, and turning their rows into findings."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from filmroom.analysis.audit import AuditExample, Discrepancy, TraceCoverage
from filmroom.analysis.in_memory import open_in_memory
from filmroom.analysis.metrics import Catalog
from filmroom.warehouse.store import Tables, Warehouse

Row = dict[str, Any]
_MOST_EPISODES = 20
_CHOSEN = (
    "(len($policies::TEXT[]) = 0 OR list_contains($policies, policy))"
    " AND ($episode::TEXT IS NULL OR episode_id = $episode)"
)


class TracedSeat(NamedTuple):
    """A seat that logged events.

    Attributes:
        clock: How its ticks were tied to the server's, or None if they could not be.
        replay_status: None if the episode has no replay.
        last_true_tick: Where the replay ends, or stops being trustworthy.
    """

    policy: str | None
    clock: str | None
    replay_status: str | None
    last_true_tick: int | None


@dataclass(frozen=True)
class AuditedSeats:
    """Some traced seats by episode and slot, and the tables of their episodes.

    Attributes:
        seats_played: Per policy, all its seats, traced or not.
    """

    tables: Tables
    catalog: Catalog
    seats: Mapping[tuple[str, int], TracedSeat]
    seats_played: Mapping[str | None, int]

    def keeping(self, wanted: Callable[[tuple[str, int], TracedSeat], bool]) -> Self:
        """The same, with only some of the seats."""
        return replace(self, seats={k: seat for k, seat in self.seats.items() if wanted(k, seat)})

    def rows(self, sql: str) -> dict[str | None, list[Row]]:
        """Returns a query's rows for these seats, by policy. It selects `episode_id` and `slot`.

        Rows whose `tick` is past the end of a partial replay are dropped: nothing there is known.
        """
        found = defaultdict(list)
        for row in self.tables.rows(f"FROM (\n{sql}\n) ORDER BY ALL"):
            if seat := self.seats.get((row["episode_id"], row["slot"])):
                known = (row.get("tick") or 0) <= (seat.last_true_tick or 0)
                if known or seat.replay_status == "verified":
                    found[seat.policy].append(row)
        return dict(sorted(found.items(), key=lambda item: item[0] or ""))

    def metric_rows(self, name: str) -> dict[str | None, list[Row]]:
        """A built-in metric's own rows, so that the audit and a hypothesis count alike."""
        return self.rows(self.catalog[name].query)

    def coverage(self, joined: Self) -> list[TraceCoverage]:
        """Counts each policy's seats that are traced, match a replay, and log positions."""
        tracks = joined.rows(
            "SELECT DISTINCT episode_id, slot FROM trace_positions WHERE x NOTNULL"
        )
        traced, usable = (Counter(s.policy for s in one.seats.values()) for one in (self, joined))
        return [
            TraceCoverage(name, seats, traced[name], usable[name], len(tracks.get(name, ())))
            for name, seats in self.seats_played.items()
        ]


@contextmanager
def open_scope(
    warehouse: Warehouse, policies: Sequence[str], episode_id: str | None
) -> Iterator[AuditedSeats]:
    """Opens the seats of these policies, or of all, whose traces hold more than a summary."""
    chosen = {"policies": list(policies), "episode": episode_id}
    with warehouse.open() as tables:
        traced = tables.rows(
            f"""
            SELECT episode_id, slot, policy, clock, replay_status, ticks AS last_true_tick
            FROM traces JOIN seats USING (episode_id, slot) JOIN episodes USING (episode_id)
            WHERE source != 'summary' AND {_CHOSEN} ORDER BY episode_id, slot
            """,
            chosen,
        )
        played = tables.rows(
            f"SELECT policy, count(*) AS seats FROM seats WHERE {_CHOSEN} GROUP BY 1 ORDER BY 1",
            chosen,
        )
    seats = {(row.pop("episode_id"), row.pop("slot")): TracedSeat(**row) for row in traced}
    shown = {*policies, *(seat.policy for seat in seats.values())}
    counts = {row["policy"]: row["seats"] for row in played if row["policy"] in shown}
    with open_in_memory(warehouse, {episode for episode, _ in seats}) as tables:
        yield AuditedSeats(tables, Catalog(warehouse.game), seats, counts)


def discrepancy(
    kind: str,
    policy: str | None,
    cases: Sequence[Row],
    checked: int,
    detail: str,
    advice: str,
    metric: str | None = None,
    **figures: float,
) -> Discrepancy:
    """A finding from its cases, the worst first. Episodes with more cases rank higher."""
    examples = defaultdict(list)
    for case in cases:
        examples[case["episode_id"]].append(example_of(case))
    ranked = [episode for episode, _ in Counter(c["episode_id"] for c in cases).most_common()]
    return Discrepancy(
        kind=kind,
        policy=policy,
        detail=detail,
        advice=advice,
        episodes=tuple(ranked[:_MOST_EPISODES]),
        episode_count=len(ranked),
        count=len(cases),
        checked=checked,
        examples=tuple(example for episode in ranked for example in examples[episode]),
        metric=metric,
        figures=figures,
    )


def example_of(row: Row) -> AuditExample:
    """The moment that a row is about."""
    return AuditExample(row["episode_id"], row["slot"], row.get("tick"))
