"""Deciding, for each episode that an import has found, whether it is new, known, or in conflict."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from filmroom._util.files import digest_of, parse_json
from filmroom.errors import InputError
from filmroom.warehouse import identity, sources
from filmroom.warehouse.chunks import Task
from filmroom.warehouse.identity import DERIVED
from filmroom.warehouse.import_report import CONFLICT_ADVICE, ImportReport, OnConflict
from filmroom.warehouse.integrity import is_intact
from filmroom.warehouse.parts import READER_VERSION, Entry
from filmroom.warehouse.rows import names_seats
from filmroom.warehouse.sources import Skipped, Source
from filmroom.warehouse.store import Warehouse

_STORED_COPY_DAMAGED = "The lab's copy of this episode is damaged. Import all of its files at once."
_PLACE = "place "  # begins a hash of the path that an episode with no id was imported from


def ids_by_name(entries: dict[str, Entry], evidence: Path) -> dict[str, list[str]]:
    """The stored episodes that go by each other id."""
    found = defaultdict(list)
    for key, entry in entries.items():
        names = entry.other_ids
        if entry.reader < READER_VERSION and sources.ROW in entry.files:
            names = identity.names_of(identity.stored_source(evidence / key, entry))
        for name in names:
            if name != key and not name.startswith(_PLACE):
                found[name].append(key)
    return found


def stored_twice(entries: dict[str, Entry], evidence: Path) -> list[list[str]]:
    """League games that an earlier filmroom stored under several ids of its own making."""
    derived = {key: entry for key, entry in entries.items() if key.startswith(DERIVED)}
    owners = ids_by_name(derived, evidence).items()
    return [keys for name, keys in owners if len(keys) > 1 and sources.platform_id(name)]


def is_seated(source: Source) -> bool:
    return names_seats(identity.row_of(source))


class Matcher:
    """Turns the episodes that one import has found into its tasks. Hold the warehouse's lock."""

    def __init__(
        self,
        warehouse: Warehouse,
        evidence: Path,
        report: ImportReport,
        on_conflict: OnConflict,
        again: bool,
    ) -> None:
        self._warehouse, self._evidence, self._report = warehouse, evidence, report
        self._on_conflict, self._again = on_conflict, again
        self.known = warehouse.entries()
        self._by_replay = {e.replay_digest: key for key, e in self.known.items() if e.replay_digest}
        self._found: dict[str, Task] = {}
        self._found_by_name: dict[str, str] = {}
        self._taken_for_copies: list[Path] = []

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return ids_by_name(self.known, self._evidence)

    def identified(self, found: Iterable[Source]) -> list[Task]:
        """A task for each source that can be read, under the id that it gives itself."""
        tasks = []
        for source in found:
            try:
                tasks.append(self._task(source))
            except InputError as error:
                self._report.skipped.append(Skipped(str(source.path), str(error)))
        return tasks

    def worth_importing(self, tasks: list[Task]) -> list[Task]:
        """Joins the tasks of one game, and leaves out those that add nothing to the lab."""
        # The best ids go first, so that a bare copy of a replay is taken for its episode.
        for task in sorted(tasks, key=lambda task: _rank(task.episode_id)):
            self._join(self._under_stored_id(task))
        wanted = [kept for task in self._found.values() if (kept := self._against_lab(task))]
        if copies := self._taken_for_copies:
            self._report.warnings.append(
                f"{copies[0]} has no id and no replay, and the very same files as another episode, "
                f"so it was taken for a copy. There are {len(copies):,} such. If they are other "
                "games, import them again with `--on-conflict keep-both`."
            )
        return self._with_table_wins(wanted)

    def resolve_conflict(self, task: Task, difference: str) -> Task | None:
        """Returns the task for an episode whose id belongs to another game, or None to skip it."""
        if self._on_conflict == "keep-both":
            return replace(task, episode_id=_second_id(task), other_ids=(), table_wins=())
        if self._on_conflict == "replace" and task.episode_id in self.known:
            return replace(task, starts_afresh=True, table_wins=())
        reason = f"{task.episode_id} is already the id of a game with {difference}."
        self._report.skipped.append(Skipped(str(task.source.path), f"{reason} {CONFLICT_ADVICE}"))
        return None

    def _is_stored_copy(self, source: Source) -> bool:
        return source.path.parent == self._evidence

    def _task(self, source: Source) -> Task:
        if sources.ROW in source.files:
            parse_json(source.files[sources.ROW].read(), sources.ROW)
        names = identity.names_of(source)
        source.episode_id = sources.platform_id(next(iter(names), None)) or source.episode_id
        digest = identity.replay_digest_of(source, self._warehouse.game)
        if self._is_stored_copy(source):
            key = source.path.name
            is_second = source.episode_id and key.startswith(f"{source.episode_id}-")
            return Task(key, source, digest, () if is_second else names)
        if source.episode_id:
            return Task(source.episode_id, source, digest, names or [source.episode_id])
        derived = DERIVED + (digest or identity.content_digest(source))[:24]
        if (named := sources.platform_id(source.path.name)) and not self._is_unplaced(derived):
            source.episode_id = named
            return Task(named, source, digest, [named, *names])
        if not (digest or names):
            names = [_PLACE + digest_of(str(source.path.resolve()))[:12]]
        return Task(derived, source, digest, names)

    def _is_unplaced(self, key: str) -> bool:
        """Whether an earlier filmroom, which passed over a folder's UUID, stored this content."""
        return key in self.known and not self.known[key].other_ids

    def _under_stored_id(self, task: Task) -> Task:
        """The task under the id that its game already has, here or in the lab."""
        key = task.episode_id
        if not self._is_stored_copy(task.source) and (second := _second_id(task)) in self.known:
            return replace(task, episode_id=second, other_ids=())
        names = [key, *(name for name in task.other_ids if not name.startswith(_PLACE))]
        twins = [name for name in dict.fromkeys(names) if name in self.known]
        if self._on_conflict == "replace" and len(twins) > 1:
            return replace(task, episode_id=twins[0], replaces=twins[1:])
        if self._on_conflict == "replace" and key.startswith(DERIVED) and key in self.known:
            owners = (self._by_name.get(name, ()) for name in names if sources.platform_id(name))
            twins = next((keys for keys in owners if len(keys) > 1), [key])
            return replace(task, episode_id=twins[0], replaces=twins[1:])
        if key in self.known or self._is_stored_copy(task.source):
            if twin := next((name for name in names if name != key and name in self.known), None):
                self._report.warnings.append(
                    f"{task.source.path} shows that {key} and {twin} are one game, which counts "
                    "twice. To join them, import it again with `--on-conflict replace`."
                )
            return task
        met = [self._found_by_name.get(name) for name in names]
        met += [name for name in names[1:] if name in self.known]
        met += [owner for name in names for owner in self._by_name.get(name, ())]
        met.append(self._by_replay.get(task.replay_digest or ""))
        # Two ids of one kind are two episodes, even if the same game was played in both.
        others = (o for o in met if o and (_rank(o) != _rank(key) or key.startswith(DERIVED)))
        if (owner := next(others, None)) is None:
            return task
        if key.startswith("ereq_") and owner.startswith(DERIVED) and owner in self.known:
            return replace(task, replaces=[owner])
        return replace(task, episode_id=owner)

    def _join(self, task: Task) -> None:
        earlier = self._found.get(task.episode_id)
        if earlier and (second := self._apart_from(task, earlier.other_ids)):
            task, earlier = second, self._found.get(second.episode_id)
        if earlier:
            digests = {task.replay_digest, earlier.replay_digest}
            if found := identity.difference(
                task.source, earlier.source, compare_replays=len(digests - {None}) == 2
            ):
                if self._on_conflict == "keep-both" and (
                    second := self.resolve_conflict(task, found)
                ):
                    self._found[second.episode_id] = second
                else:
                    reason = f"{earlier.source.path} has the same id, and {found}."
                    remedy = "To have both, import again with `--on-conflict keep-both`."
                    self._report.skipped.append(
                        Skipped(str(task.source.path), f"{reason} {remedy}")
                    )
                return
            self._report.duplicates += task.source.files.keys() <= earlier.source.files.keys()
            task = _joined(earlier, task)
        self._found[task.episode_id] = task
        self._found_by_name |= dict.fromkeys([task.episode_id, *task.other_ids], task.episode_id)
        if task.replay_digest:
            self._by_replay[task.replay_digest] = task.episode_id

    def _apart_from(self, task: Task, names: Iterable[str]) -> Task | None:
        """A second episode, if equal files are all that joins it to one from another folder."""
        places = {name for name in names if name.startswith(_PLACE)}
        if not (places and _place_of(task)) or _place_of(task) in places:
            return None
        if self._on_conflict == "keep-both":
            return replace(task, episode_id=_second_id(task))
        self._taken_for_copies.append(task.source.path)
        return None

    def _against_lab(self, task: Task) -> Task | None:
        if (entry := self.known.get(task.episode_id)) is None:
            return task
        if second := self._apart_from(task, entry.other_ids):
            return second
        source, is_stored_copy = task.source, self._is_stored_copy(task.source)
        task = replace(task, other_ids=[*dict.fromkeys([*entry.other_ids, *task.other_ids])])
        kept = identity.stored_source(self._evidence / task.episode_id, entry)
        is_other_replay = len({task.replay_digest, entry.replay_digest} - {None}) == 2
        has_all = source.files.keys() >= {*entry.files} and not is_stored_copy
        adds = bool(self._again or task.replaces or self._adds_to(source, entry))
        if (adds or has_all or is_other_replay) and not is_intact(
            self._evidence, task.episode_id, entry, self._warehouse.game
        ):
            if not has_all:  # reading it again would give less than the rows have now
                self._report.skipped.append(Skipped(str(source.path), _STORED_COPY_DAMAGED))
                return None
            afresh = replace(task, starts_afresh=True)
            return self.resolve_conflict(task, "another replay") if is_other_replay else afresh
        if not is_stored_copy:
            if found := identity.difference(source, kept, compare_replays=is_other_replay):
                return self.resolve_conflict(task, found)
            new_ids = set(task.other_ids).difference(entry.other_ids, [task.episode_id])
            has_new_id = entry.other_ids and entry.files and any(map(sources.platform_id, new_ids))
            adds = bool(adds or has_new_id) or identity.has_since_ended(source, kept)
            if task.replay_digest not in (None, entry.replay_digest) and not entry.table_digest:
                ours, theirs = map(identity.replay_content, (source, kept))
                adds = adds or len(ours) > len(theirs)
        self._report.duplicates += not adds
        return task if adds else None

    def _adds_to(self, source: Source, entry: Entry) -> bool:
        """Whether a source has a file or a seating that the lab lacks."""
        if not entry.table_digest:
            has_more = not set(entry.files).issuperset(source.files)
            return has_more or (not entry.seated and is_seated(source))
        if not {sources.RESULTS, sources.REPLAY} & source.files.keys():
            return False
        if not (seated := is_seated(source)):
            self._report.warnings.append(
                f"{source.path} does not say who sat where, so the lab keeps this game as its seat "
                "table has it. To add the files, import them with `--roster TABLE`."
            )
        return seated

    def _with_table_wins(self, tasks: list[Task]) -> list[Task]:
        ids = {task.episode_id for task in tasks if not task.starts_afresh}
        if not (ids := {key for key in ids & self.known.keys() if self.known[key].table_digest}):
            return tasks
        with self._warehouse.open_for_import(ids) as tables:
            wins = dict(
                tables.tuples(
                    "SELECT episode_id, list(coalesce(win, false) ORDER BY slot) FROM seats "
                    "GROUP BY ALL HAVING bool_or(win)"
                )
            )
        return [replace(task, table_wins=wins.get(task.episode_id, ())) for task in tasks]


def _rank(episode_id: str) -> int:
    return 0 if episode_id.startswith("ereq_") else 2 if episode_id.startswith(DERIVED) else 1


def _place_of(task: Task) -> str | None:
    return next((name for name in task.other_ids if name.startswith(_PLACE)), None)


def _second_id(task: Task) -> str:
    """The id for a game that is kept beside another of the same id."""
    results = identity.document_in(task.source, sources.RESULTS)
    seats = [each.policy for each in identity.seats_in(identity.row_of(task.source)).values()]
    return (
        f"{task.episode_id}-{digest_of([task.replay_digest, results, seats, _place_of(task)])[:12]}"
    )


def _joined(earlier: Task, later: Task) -> Task:
    """One task with the files of both, and the longer replay."""
    source = earlier.source
    pair = (earlier, later) if earlier.replay_digest != later.replay_digest else (earlier,)
    fuller = max(pair, key=lambda task: len(identity.replay_content(task.source)))
    source.files = later.source.files | source.files
    if sources.REPLAY in fuller.source.files:
        source.files[sources.REPLAY] = fuller.source.files[sources.REPLAY]
    source.row = source.row or later.source.row
    names = [*earlier.other_ids, *(n for n in later.other_ids if not n.startswith(_PLACE))]
    return replace(earlier, replay_digest=fuller.replay_digest, other_ids=[*dict.fromkeys(names)])
