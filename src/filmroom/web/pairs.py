"""A test's matched games whose outcomes differ, and the tick at which two such games part."""

from dataclasses import dataclass

from filmroom.loop.record.entries import BASELINE, Registration
from filmroom.warehouse.schemas import table_schemas
from filmroom.warehouse.store import Warehouse

_COMPARED = ("tick", "kind", "slot", "target_slot", "x", "y", "text", "data")


@dataclass(frozen=True)
class Pair:
    """One block's two games. `slot` is the first seat under test, and `won` is the candidate's."""

    number: int
    candidate: str
    baseline_id: str
    candidate_id: str
    slot: int
    role: str | None
    won: bool


def differing_pairs(warehouse: Warehouse, registration: Registration) -> tuple[list[Pair], int]:
    """Returns the pairs that only one arm won, and how many pairs of valid games there are."""
    arms = {arm.name: arm.policy for arm in (registration.arms[0], *registration.candidates)}
    with warehouse.open() as tables:
        rows = tables.tuples(
            """
            WITH games AS (
                SELECT block, arm, policy, episode_id, min(slot) AS slot,
                    arg_min(role, slot) AS role, bool_or(win) IS true AS won
                FROM episodes JOIN seats USING (episode_id)
                WHERE purpose = $1 AND valid AND subject
                    AND policy = $3[list_position($2, arm)]
                GROUP BY ALL
            )
            SELECT c.policy, b.episode_id, c.episode_id, c.slot, c.role, c.won, b.won
            FROM games b JOIN games c USING (block)
            WHERE b.arm = $4 AND c.arm != $4 ORDER BY block, c.arm
            """,
            [f"test {registration.number}", list(arms), list(arms.values()), BASELINE],
        )
        matched = list(rows)
    differing = (row for *row, baseline_won in matched if row[-1] != baseline_won)
    return [Pair(number, *row) for number, row in enumerate(differing, 1)], len(matched)


def parting_tick(warehouse: Warehouse, one: str, other: str) -> int | None:
    """The first tick at which two games have other events or positions, if any is recorded."""
    schemas, ticks = table_schemas(warehouse.game), []
    with warehouse.open([one, other]) as tables:
        for name in schemas.keys() & {"events", "positions"}:
            columns = ", ".join(column for column in _COMPARED if column in schemas[name].names)
            # A player joins under a name that may be its policy's.
            rows = f"{name} WHERE kind != 'join'" if name == "events" else name
            [(tick,)] = tables.tuples(
                f"""
                SELECT min(tick) FROM (
                    SELECT {columns} FROM {rows} GROUP BY ALL HAVING count(DISTINCT episode_id) = 1
                )
                """
            )
            ticks.append(tick)
    return min((tick for tick in ticks if tick is not None), default=None)
