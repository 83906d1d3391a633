"""Data health: how many episodes are valid, which policies cause failures, and other warnings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, lgamma

import numpy as np

from filmroom._util.units import counted
from filmroom.warehouse.store import Tables

_NAMED_AT_P = 0.01
_SKEWED_AT_P = 0.01
# Invalid, and not merely waiting or drawn.
FAILED = (
    "(NOT valid AND invalid_reason NOT IN "
    "('unfinished', 'no_results', 'partial_replay', 'draw', 'cancelled'))"
)


@dataclass(frozen=True)
class EpisodeCounts:
    """How many episodes there are. `invalid` is by cause, and `replays` by status.

    Attributes:
        drawn: The valid episodes that nobody won.
    """

    total: int
    valid: int
    invalid: dict[str, int]
    replays: dict[str, int]
    drawn: int = 0


@dataclass(frozen=True)
class Suspect:
    """A policy that played in failed episodes far more often than in the others."""

    policy: str
    in_failed: int
    failed: int
    in_others: int
    others: int
    p_value: float

    def __str__(self) -> str:
        return (
            f"{self.policy} played in {self.in_failed} of {self.failed} failed episodes and in "
            f"{self.in_others} of {self.others} others."
        )


def episode_counts(tables: Tables) -> EpisodeCounts:
    """Counts the episodes by validity and by the state of their replays."""

    rows = tables.rows(
        """
        SELECT invalid_reason, coalesce(replay_status, 'absent') AS replay, count(*) AS episodes,
            count_if(valid AND episode_id NOT IN (SELECT episode_id FROM seats WHERE win)) AS drawn
        FROM episodes GROUP BY ALL
        """
    )

    def by(column: str) -> dict[str, int]:
        counts = Counter[str]()
        for row in sorted(rows, key=lambda row: row[column] or ""):
            counts[row[column] or ""] += row["episodes"]
        return dict(counts.most_common())

    causes = by("invalid_reason")
    total, valid = sum(causes.values()), causes.pop("", 0)
    drawn = sum(int(row["drawn"] or 0) for row in rows)
    return EpisodeCounts(total, valid, causes, by("replay"), drawn)


def nobody_won(counts: EpisodeCounts) -> list[str]:
    """Returns a warning if every win rate is 0 because no game had a winner."""
    if not counts.valid or counts.drawn < counts.valid:
        return []
    return [
        f"Nobody won any of the {counted(counts.valid, 'valid episode')}, so every win rate is 0. "
        "If they were not all draws, the results need `win`, with true or false for each seat. "
        "Otherwise, use the metric `score`."
    ]


def suspects(tables: Tables) -> list[Suspect]:
    """Returns the policies linked to failures, by Fisher's exact test with Bonferroni's rule."""
    [whole] = tables.rows(
        f"SELECT count(*) FILTER {FAILED} AS failed, count(*) FILTER (valid) AS others "
        "FROM episodes"
    )
    if not whole["failed"]:
        return []
    present = tables.rows(
        f"""
        SELECT policy, count(DISTINCT episode_id) FILTER {FAILED} AS in_failed,
            count(DISTINCT episode_id) FILTER (valid) AS in_others
        FROM seats JOIN episodes USING (episode_id)
        WHERE policy IS NOT NULL GROUP BY policy ORDER BY policy
        """
    )
    found = [
        Suspect(**row, **whole, p_value=_upper_tail(row["in_failed"], row["in_others"], **whole))
        for row in present
    ]
    return sorted(
        (s for s in found if s.p_value * len(found) < _NAMED_AT_P), key=lambda s: s.p_value
    )


def _upper_tail(in_failed: int, in_others: int, failed: int, others: int) -> float:
    """Fisher's one-sided p-value. Importing `scipy.stats` for it would double `survey`'s time."""

    def log_choose(n: int, k: int) -> float:
        return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)

    played = in_failed + in_others
    whole = log_choose(failed + others, played)
    chances = (
        exp(log_choose(failed, k) + log_choose(others, played - k) - whole)
        for k in range(in_failed, min(played, failed) + 1)
    )
    return min(sum(chances), 1.0)


def design_warnings(tables: Tables) -> list[str]:
    """Returns reasons to distrust figures that are pooled over all of the episodes."""
    warnings = []
    mixes = {
        "scoring": "scoring regimes",
        "config_digest": "game configs",
        "game_version": "game versions",
    }
    counts = ", ".join(f"count(DISTINCT {column}) AS {column}" for column in mixes)
    [distinct] = tables.rows(f"SELECT {counts} FROM episodes WHERE valid")
    for column, what in mixes.items():
        if distinct[column] > 1:
            consequence = "points are left out" if column == "scoring" else "pooled rates mix them"
            warnings.append(f"The valid episodes have {distinct[column]} {what}, so {consequence}.")
    return warnings + _skewed_roles(tables)


def idle_players(tables: Tables, policies: Sequence[str] = ()) -> list[str]:
    """Returns warnings of connected seats that did nothing, if the game counts tasks and votes."""
    columns = {row["column_name"] for row in tables.rows("DESCRIBE seats")}
    if not {"tasks", "kills", "vote_timeout"} <= columns:
        return []
    rows = tables.rows(
        """
        SELECT policy, count(*) AS seats, count(*) FILTER (
            tasks = 0 AND kills = 0 AND vote_timeout >= greatest(vote_players + vote_skip, 1)
        ) AS idle
        FROM seats JOIN episodes USING (episode_id)
        WHERE valid AND failure IS NULL AND policy IS NOT NULL
        GROUP BY policy HAVING idle > 0 ORDER BY policy
        """
    )
    return [
        "{policy} did no task, made no kill and missed its votes in {idle} of {seats} seats. Those "
        "games count. A player that lags behind a real server does this: try fewer `workers`, or "
        "see `filmroom policy check`.".format(**row)
        for row in rows
        if not policies or row["policy"] in policies
    ]


def _skewed_roles(tables: Tables) -> list[str]:
    """A warning if the rarest role is spread unevenly over the seats, where roles are random."""
    rows = tables.rows(
        """
        WITH dealt AS (
            SELECT slot, role, count(*) OVER (PARTITION BY episode_id) AS size
            FROM seats JOIN episodes USING (episode_id) WHERE valid AND planned_role IS NULL
        ), usual AS (FROM dealt WHERE size = (SELECT mode(size ORDER BY size) FROM dealt)),
        rarest AS (
            SELECT role FROM usual WHERE role IS NOT NULL
            GROUP BY role ORDER BY count(*), role LIMIT 1
        )
        SELECT any_value(rarest.role) AS role, count(*) AS games,
            count(*) FILTER (usual.role = rarest.role) AS drew
        FROM usual, rarest GROUP BY slot ORDER BY slot
        """
    )
    drew = np.array([row["drew"] for row in rows], dtype=float)
    if len(rows) < 2 or not 5 <= drew.mean() < rows[0]["games"]:
        return []
    # Several are drawn in each game without replacement, which narrows the spread.
    narrowing = (1 - drew.mean() / rows[0]["games"]) * len(rows) / (len(rows) - 1)
    statistic = ((drew - drew.mean()) ** 2).sum() / (drew.mean() * narrowing)
    # A statistic within two standard deviations of its mean has p > 0.02, and needs no SciPy.
    if statistic < (freedom := len(rows) - 1) + 2 * np.sqrt(2 * freedom):
        return []
    from scipy.special import chdtrc

    if (p_value := chdtrc(freedom, statistic)) >= _SKEWED_AT_P:
        return []
    return [
        f"Seats drew {rows[0]['role']} from {drew.min():.0f} to {drew.max():.0f} times, which is "
        f"too uneven for chance (chi-squared {statistic:.1f}, p = {p_value:.1g})."
    ]
