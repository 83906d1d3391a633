"""Selecting episodes, and splitting them into groups that must not be pooled."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple, TypedDict

from filmroom._util.units import counted
from filmroom.analysis.excerpt import Excerpt
from filmroom.errors import InputError, did_you_mean
from filmroom.warehouse.integrity import older_rows_warnings
from filmroom.warehouse.store import Tables, Warehouse

SOURCES = ("local", "downloaded", "table")
_PLAYED_HERE = re.compile(r"builtin-.*|.*\+[0-9a-f]{8}")  # as the two runners name their versions
_POOLED = "all episodes, pooled"


class Scope(TypedDict, total=False):
    """The filters that select episodes. An episode must pass all that are given.

    Attributes:
        batch: One or more batches, by id or the start of it.
        source: `local` (played by filmroom), `downloaded`, or `table` (from a seat table).
        since: A date or time in UTC, or an age such as `7d` or `12h`.
        where: A SQL condition on the table `episodes`.
        pool: Treats the episodes as one group, whatever their source, build and config.
    """

    batch: str | Sequence[str] | None
    source: str | None
    since: str | date | None
    where: str | None
    pool: bool


@dataclass(frozen=True)
class Group:
    """Episodes from one source, with one build of the game and one config. None is unknown."""

    name: str
    source: str | None
    game_version: str | None
    config_digest: str | None
    episodes: int
    valid: int


@dataclass(frozen=True)
class Selection:
    """The episodes in a scope.

    Attributes:
        warehouse: A view that holds only these episodes.
        groups: The one with the most valid episodes is first.
        episode_ids: By the name of their group.
    """

    warehouse: Warehouse
    groups: list[Group]
    episode_ids: dict[str, list[str]]
    warnings: list[str] = field(default_factory=list)

    def of(self, group: Group) -> Warehouse:
        """Returns a view of the warehouse that holds only that group."""
        if len(self.groups) == 1:
            return self.warehouse
        return Excerpt(self.warehouse, self.episode_ids[group.name])

    def group_names(self) -> dict[str, str]:
        """Returns the name of each episode's group, by episode id."""
        return {key: name for name, keys in self.episode_ids.items() for key in keys}


class _Episode(NamedTuple):
    episode_id: str
    valid: bool
    batch_id: str | None
    created_at: str | None
    game_version: str | None
    coworld_id: str | None
    config_digest: str | None


class _Conditions(NamedTuple):
    source: str | None = None
    game_version: str | None = None
    config_digest: str | None = None
    player: str | None = None  # names one of several sets of tables that share no policy


def versions_by_id(builds: Iterable[tuple[str | None, str | None]]) -> dict[str | None, str | None]:
    """Maps each `coworld_id` to its `game_version`, for episodes that state only the id."""
    return {build: version for version, build in builds if build and version != build}


def select(warehouse: Warehouse, scope: Scope | None = None) -> Selection:
    """Returns the episodes in a scope, split into groups.

    Raises:
        InputError: The scope cannot be read, or nothing is in it.
    """
    scope, warnings = scope or {}, list[str]()
    if unknown := scope.keys() - Scope.__annotations__.keys():
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    with warehouse.open() as tables:
        query = f"SELECT {', '.join(_Episode._fields)} FROM episodes"
        everything = [_Episode(*row) for row in tables.tuples(query)]
        matching = _where(tables, where) if (where := scope.get("where")) else None
    entries = warehouse.entries()
    from_tables = {key: entry.series for key, entry in entries.items() if entry.table_digest}
    conditions = _conditions(everything, from_tables)
    _join_by_policies(warehouse, conditions)
    _split_unrelated_tables(warehouse, conditions, from_tables)
    chosen = [e for e in everything if matching is None or e.episode_id in matching]
    if batches := scope.get("batch"):
        wanted = _batch_ids([batches] if isinstance(batches, str) else batches, everything)
        chosen = [e for e in chosen if e.batch_id in wanted]
    if source := (scope.get("source") or "").strip().lower():
        if source not in SOURCES:
            raise InputError(f"There is no source {source!r}. {did_you_mean(source, SOURCES)}")
        chosen = [e for e in chosen if conditions[e.episode_id].source == source]
    if since := scope.get("since"):
        start, times = _start_of(since), [_time_of(e.created_at) for e in chosen]
        chosen = [e for e, time in zip(chosen, times, strict=True) if time and time >= start]
        if undated := times.count(None):
            warnings.append(f"--since leaves out {counted(undated, 'episode')} with no date.")
    if everything and not chosen:
        raise InputError(
            " ".join([f"None of the {len(everything):,} episodes matches.", *warnings])
        )
    warnings += older_rows_warnings((entries[e.episode_id] for e in chosen), warehouse.game)
    members = defaultdict(list)
    for episode in chosen:
        members[_Conditions() if scope.get("pool") else conditions[episode.episode_id]].append(
            episode
        )
    groups = {
        key: Group(_name(key), *key[:3], len(each), sum(e.valid for e in each))
        for key, each in members.items()
    }
    if len(chosen) < len(everything):
        warehouse = Excerpt(warehouse, [episode.episode_id for episode in chosen])
    return Selection(
        warehouse,
        sorted(groups.values(), key=lambda group: (-group.valid, -group.episodes, group.name)),
        {groups[key].name: [e.episode_id for e in each] for key, each in members.items()},
        warnings,
    )


def _where(tables: Tables, condition: str) -> set[str]:
    try:
        found = tables.query(f"SELECT episode_id FROM episodes WHERE (\n{condition}\n)")
    except InputError as error:
        raise InputError(f"--where takes a SQL condition on the table episodes. {error}") from None
    return set(found["episode_id"].to_pylist())


def _batch_ids(starts: Sequence[str], episodes: Sequence[_Episode]) -> set[str]:
    known, wanted = {e.batch_id for e in episodes if e.batch_id}, set[str]()
    for start in starts:
        found = {start} & known or {b for b in known if b.startswith((start, f"xreq_{start}"))}
        if len(found) != 1:
            cause = f"{len(found)} batches start with" if found else "No episode is in the batch"
            raise InputError(f"{cause} {start!r}. {did_you_mean(start, sorted(found or known))}")
        wanted |= found
    return wanted


def _time_of(text: str | None) -> datetime | None:
    with suppress(ValueError):
        time = datetime.fromisoformat((text or "").strip())
        return time if time.tzinfo else time.replace(tzinfo=UTC)
    return None


def _start_of(since: str | date) -> datetime:
    if age := re.fullmatch(r"(\d{1,5}) ?([dh])", str(since).strip().lower()):
        return datetime.now(UTC) - timedelta(hours=int(age[1]) * (24 if age[2] == "d" else 1))
    if time := _time_of(str(since)):
        return time
    raise InputError(
        f"--since takes a date such as 2026-07-01, or an age such as 7d, not {since!r}."
    )


def _conditions(
    episodes: Sequence[_Episode], from_tables: Collection[str]
) -> dict[str, _Conditions]:
    """Each episode's source, build and config.

    A game that failed, or whose replay is missing, often has no config. Were those a group of
    their own, the rest would be a biased sample. So they join the games that they came with.
    """
    version_of = versions_by_id((e.game_version, e.coworld_id) for e in episodes)
    stated = {}
    for e in episodes:
        played = "local" if _PLAYED_HERE.fullmatch(e.game_version or "") else "downloaded"
        version = version_of.get(e.game_version, e.game_version)
        source = "table" if e.episode_id in from_tables else played
        stated[e.episode_id] = _Conditions(source, version, e.config_digest)
    by_batch, by_build = (defaultdict[object, Counter[_Conditions]](Counter) for _ in range(2))
    for e in episodes:
        if (own := stated[e.episode_id]).config_digest:
            by_batch[own.source, e.batch_id][own] += 1
            by_build[own.source, own.game_version][own] += 1
    valid = Counter(stated[e.episode_id] for e in episodes if e.valid)
    for e in episodes:
        if not (own := stated[e.episode_id]).config_digest:
            batch = by_batch[own.source, e.batch_id] if e.batch_id else Counter()
            build = by_build[own.source, own.game_version] if own.game_version else Counter()
            stated[e.episode_id] = _completed(own, batch or build, None if e.valid else valid)
    return stated


def _join_by_policies(warehouse: Warehouse, conditions: dict[str, _Conditions]) -> None:
    """Moves episodes with no build or config to the only known config, if it has their players."""
    bare = _Conditions("downloaded")
    known = {each for each in conditions.values() if each[:2] == bare[:2]}
    if bare not in known or len(known) != 2:
        return
    [other] = known - {bare}
    with warehouse.open([key for key, each in conditions.items() if each in known]) as tables:
        rosters = dict(tables.tuples("SELECT episode_id, list(policy) FROM seats GROUP BY ALL"))
    players = {p for key, roster in rosters.items() if conditions[key] == other for p in roster}
    conditions.update({key: other for key, roster in rosters.items() if players.issuperset(roster)})


def _split_unrelated_tables(
    warehouse: Warehouse, conditions: dict[str, _Conditions], series: Mapping[str, str | None]
) -> None:
    """Tables seldom state a config, so those that no policy links are taken to be unrelated."""
    if len(set(series.values())) < 2:
        return
    seats = defaultdict[str | None, Counter[str]](Counter)
    with warehouse.open(series) as tables:
        for key, roster in tables.tuples("SELECT episode_id, list(policy) FROM seats GROUP BY ALL"):
            seats[series[key]].update(label.partition(":")[0] for label in roster)
    linked: list[tuple[list[str | None], Counter[str]]] = []
    for name, players in seats.items():
        met = [each for each in linked if not players.keys().isdisjoint(each[1])]
        names = [name, *(other for each in met for other in each[0])]
        linked = [each for each in linked if each not in met]
        linked.append((names, sum((each[1] for each in met), players)))
    if len(linked) > 1:
        busiest = {n: min(p, key=lambda one: (-p[one], one)) for names, p in linked for n in names}
        for key, name in series.items():
            conditions[key] = conditions[key]._replace(player=busiest[name])


def _completed(
    own: _Conditions, peers: Counter[_Conditions], valid: Mapping[_Conditions, int] | None
) -> _Conditions:
    """The conditions of related episodes, if they agree. An invalid game takes the likeliest."""

    def fitting(others: Iterable[_Conditions]) -> list[_Conditions]:
        same = (other for other in others if other.source == own.source)
        return [other for other in same if own.game_version in (None, other.game_version)]

    if len(found := fitting(peers)) == 1:
        return found[0]
    if valid is None or own in valid:
        return own
    return max(found or fitting(valid), key=lambda other: valid.get(other, 0), default=own)


def _name(conditions: _Conditions) -> str:
    source, version, config, player = conditions
    parts = [source, version and f"build {version}", config and f"config {config}"]
    parts.append(player and f"with {player}")
    return ", ".join(filter(None, parts)) or _POOLED
