"""Finding sequences of events. Each query compiles to one SQL statement."""

from collections import defaultdict
from itertools import pairwise
from typing import Any

from filmroom.analysis.clusters import clusters_of
from filmroom.analysis.sequences import Frequency, Match, Matches
from filmroom.errors import InputError, did_you_mean
from filmroom.games.crewrift.analysis.grammar import Query, Step, parse
from filmroom.stats.clustered import clustered_mean
from filmroom.warehouse.store import Tables

# The seats that sequence and movement queries read. It takes $policy and $role.
STUDIED_SEATS = """
    SELECT episode_id, slot, policy, role
    FROM seats JOIN episodes USING (episode_id)
    WHERE valid AND replay_status = 'verified'
        AND ($policy IS NULL OR policy = $policy) AND ($role IS NULL OR role = $role)
"""
# Meeting N ends round N. Its ejection comes on the tick on which the next round starts.
_ROUNDS = "SELECT episode_id, round AS number, tick_start AS opens, tick_end AS closes FROM rounds"
_MEETINGS = """
    SELECT episode_id, meeting AS number, tick + 1 AS opens, coalesce(end_tick, 1e18) AS closes
    FROM meetings
"""


def find_matches(
    tables: Tables, text: str, policy: str | None = None, limit: int | None = None
) -> Matches:
    """Runs a query over the valid episodes that have a verified replay.

    Args:
        tables: The episodes to search.
        text: The query, such as "A follows B, B dies".
        policy: Only matches whose first player is this policy.
        limit: How many matches to list. All are counted.
    """
    query = checked_query(tables, text)
    ticks = ", ".join(f"at_{number}" for number in range(len(query.steps)))
    slots = ", ".join(f"{letter}_slot" for letter in query.players)
    seats = tables.query(
        f"""
        SELECT episode_id, policy, role, coalesce(len(found), 0) AS matches, found
        FROM ({STUDIED_SEATS}) LEFT JOIN (
            SELECT episode_id, {query.subject}_slot AS slot,
                list([[{ticks}], [{slots}]] ORDER BY {ticks}, {slots}) AS found
            FROM ({matches_sql(query)}) GROUP BY ALL
        ) USING (episode_id, slot)
        ORDER BY episode_id, slot
        """,
        {"policy": policy, "role": query.players[query.subject]},
    )
    rows, matches = seats.drop_columns("found").to_pylist(), list[Match]()
    for seat, found in zip(rows, seats["found"], strict=True):
        if limit is not None and len(matches) >= limit:
            break
        for at, who in found.as_py() or ():
            players = dict(zip(query.players, who, strict=True))
            matches.append(Match(seat["episode_id"], at[0], seat["policy"], players, tuple(at)))
    return Matches(
        steps=tuple(map(str, query.steps)),
        roles=query.players,
        episodes=len({seat["episode_id"] for seat in rows}),
        total=sum(seat["matches"] for seat in rows),
        frequencies=_frequencies(rows, clusters_of(tables)),
        matches=matches[:limit],
    )


def _frequencies(seats: list[dict[str, Any]], clusters: dict[str, str]) -> list[Frequency]:
    groups = defaultdict(list)
    for seat in seats:
        groups[seat["policy"], seat["role"]].append(seat)
    found = []
    for (policy, role), group in sorted(groups.items(), key=lambda item: str(item[0])):
        counts = [seat["matches"] for seat in group]
        mean = clustered_mean(counts, [clusters[seat["episode_id"]] for seat in group])
        figures = (mean.estimate, mean.low and max(mean.low, 0), mean.high) if mean else [None] * 3
        found.append(Frequency(policy, role, len(group), sum(counts), *figures))
    return found


def checked_query(tables: Tables, text: str) -> Query:
    """Parses a query, and refuses a room in which nothing has ever happened."""
    query = parse(text)
    if named := [step.room for step in query.steps if step.room]:
        visited = tables.query("SELECT DISTINCT room FROM events WHERE room IS NOT NULL ORDER BY 1")
        rooms = visited["room"].to_pylist()
        for room in named:
            if rooms and room.lower() not in map(str.lower, rooms):
                raise InputError(f"No episode has a room {room!r}. {did_you_mean(room, rooms)}")
    return query


def subject_role(text: str) -> str | None:
    """The role that a query asks of its first player."""
    query = parse(text)
    return query.players[query.subject]


def metric_sql(text: str, per: str | None = None) -> str:
    """A metric's query: matches by first player, over the matches of `per` if that is given."""

    def rows(query: Query, values: str) -> str:
        seat = f"episode_id, {query.subject}_slot AS slot, at_0 AS tick"
        return f"SELECT {seat}, {values} FROM ({matches_sql(query)})"

    if per is None:
        return rows(parse(text), "1 AS numerator")
    counted = rows(parse(text), "1 AS numerator, 0 AS denominator")
    return f"{counted} UNION ALL {rows(parse(per), '0, 1')}"


def matches_sql(query: Query) -> str:
    """One row per match: `episode_id`, `<letter>_slot` for each player, `at_<n>` for each step.

    However many ways lead up to it, one occurrence of the last step is one match for a subject.
    A `not` step has the tick of the step before it.
    """
    sql, known, steps = "", list[str](), query.steps
    happening = [number for number, step in enumerate(steps) if not step.is_negated]
    for number in happening:
        step, before = steps[number], _step_before(query, number)
        slots = dict(zip(step.players, ("n.one", "n.other"), strict=False))
        added = [
            f"{slot} AS {letter}_slot" for letter, slot in slots.items() if letter not in known
        ]
        added += [f"n.tick_start AS start_{number}", f"n.tick_end AS end_{number}"]
        rows, tests = _occurrences(query, number)
        known += [letter for letter in step.players if letter not in known]
        if before is None:
            sql = f"""
                SELECT n.episode_id, r.number, n.tick_start AS at_0, {", ".join(added)}
                FROM {rows} WHERE {" AND ".join(tests)}
            """
        else:
            sql = f"""
                SELECT p.*, greatest(n.tick_start, p.at_{before}) AS at_{number}, {", ".join(added)}
                FROM ({sql}) p, {rows} WHERE {" AND ".join(tests)}
            """
        for absent in range((before or 0) + 1, number):
            sql = _without(sql, query, absent, until=number)
        for absent in range(number + 1, len(steps)) if number == happening[-1] else ():
            sql = _without(sql, query, absent)
        if before is not None:
            sql = _one_way_each(sql, query, number, known)
    return sql


def _step_before(query: Query, number: int) -> int | None:
    """The last earlier step that is not negated."""
    return max((n for n in range(number) if not query.steps[n].is_negated), default=None)


def _occurrences(query: Query, number: int) -> tuple[str, list[str]]:
    """The rows `n` of a step with their round or meeting `r`, and tests against the match `p`."""
    step, earlier = query.steps[number], query.steps[:number]
    rows = f"({step.phrase.rows}) n(episode_id, one, other, tick_start, tick_end, detail)"
    rows += f" JOIN ({_MEETINGS if step.in_meeting else _ROUNDS}) r USING (episode_id)"
    tests = ["n.tick_start BETWEEN r.opens AND r.closes", *_own_tests(step)]
    known = dict.fromkeys(p for each in earlier if not each.is_negated for p in each.players)
    for letter, slot in zip(step.players, ("n.one", "n.other"), strict=False):
        if letter in known:
            tests.append(f"{slot} = p.{letter}_slot")
            continue
        tests += [f"{slot} != p.{other}_slot" for other in known]
        if role := (query.players | query.anyone)[letter]:
            in_role = f"SELECT (episode_id, slot) FROM seats WHERE role = '{role}'"
            tests.append(f"(n.episode_id, {slot}) IN ({in_role})")
    return rows, tests + (_order_tests(query, number) if number else [])


def _own_tests(step: Step) -> list[str]:
    tests = []
    if step.room is not None:
        tests.append(f"lower(n.detail) = lower({_literal(step.room)})")
    if step.words:
        tests.append(f"contains(lower(n.detail), lower({_literal(step.words)}))")
    if step.least_ticks is not None:
        tests.append(f"n.tick_end - n.tick_start >= {step.least_ticks}")
    return tests


def _literal(text: str) -> str:
    """A metric's query takes no parameters, so a user's text is quoted."""
    return "'" + text.replace("'", "''") + "'"


def _order_tests(query: Query, number: int) -> list[str]:
    """A step holds at or after the one before, and is no repeat of itself.

    It is in the same round or meeting or, if it is of the other kind, in the one that comes next.
    """
    step, before = query.steps[number], _step_before(query, number)
    resumed = sum(a.in_meeting and not b.in_meeting for a, b in pairwise(query.steps[: number + 1]))
    tests = ["n.episode_id = p.episode_id", f"r.number = p.number + {resumed}"]
    tests.append(f"n.tick_end > p.at_{before}")
    if step.within_ticks is not None:
        tests.append(f"n.tick_start < p.end_{before} + {step.within_ticks}")
    for place, earlier in enumerate(query.steps[:number]):
        if (earlier.phrase, earlier.players) == (step.phrase, step.players):
            tests += [f"n.tick_start > p.start_{place}"] * (not earlier.is_negated)
    return tests


def _without(sql: str, query: Query, number: int, until: int | None = None) -> str:
    """Keeps the matches in which a `not` step does not happen, before the step `until` if any."""
    rows, tests = _occurrences(query, number)
    tests += [] if until is None else [f"n.tick_start < p.at_{until}"]
    return f"""
        SELECT p.*, p.at_{_step_before(query, number)} AS at_{number} FROM ({sql}) p
        WHERE NOT EXISTS (FROM {rows} WHERE {" AND ".join(tests)})
    """


def _one_way_each(sql: str, query: Query, number: int, known: list[str]) -> str:
    """Keeps one way to each occurrence of a step, so that rows cannot multiply along a chain."""
    later = query.steps[number + 1 :]
    is_last = all(step.is_negated for step in later)
    players = dict.fromkeys([query.subject, *query.steps[number].players] if is_last else known)
    same = [f"start_{number}", *(f"{letter}_slot" for letter in players)]
    # Before the last step, the earliest path allows most matches, unless a `not` is to come.
    # At the last, the latest is kept.
    if not is_last and any(step.is_negated for step in later):
        same.append(f"at_{number}")
    order = [] if is_last else [f"at_{number}"]
    order += [f"at_{n} DESC" for n in range(number)]
    return f"""
        FROM ({sql}) QUALIFY row_number() OVER (
            PARTITION BY episode_id, {", ".join(same)}
            ORDER BY {", ".join([*order, *(f"{letter}_slot" for letter in known)])}
        ) = 1
    """
