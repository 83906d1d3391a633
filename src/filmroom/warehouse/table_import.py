"""Importing seat tables. docs/warehouse.md states when two rows are one game."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from filmroom._util.files import digest_of, remove
from filmroom.errors import InputError
from filmroom.warehouse.import_report import CONFLICT_ADVICE, ImportReport, OnConflict
from filmroom.warehouse.matching import ids_by_name
from filmroom.warehouse.parts import READER_VERSION, Entry, PartWriter
from filmroom.warehouse.schemas import table_schemas
from filmroom.warehouse.seat_tables import SeatRows, TableGame, global_id, open_seat_table
from filmroom.warehouse.sources import Skipped
from filmroom.warehouse.store import Warehouse
from filmroom.warehouse.stored_games import StoredGame, stored_games
from filmroom.warehouse.table_copies import TableCopies, TableRecord
from filmroom.warehouse.table_series import in_batches, overlaps
from filmroom.warehouse.version_labels import version_labels


class TableImporter:
    """Imports seat tables into a warehouse whose lock the caller holds."""

    def __init__(self, warehouse: Warehouse, evidence: Path, report: ImportReport) -> None:
        self._warehouse, self._evidence, self._report = warehouse, evidence, report
        self._counted: set[str] = set()  # so that a game in two tables is imported once

    def run(self, paths: Sequence[Path], on_conflict: OnConflict, again: bool) -> None:
        if not paths:
            return
        copies = TableCopies(self._evidence)
        # Tables that an earlier filmroom imported must first say which games are theirs.
        earlier = [p for p in copies.paths() if p in paths or p.name not in copies.records]
        for path in earlier:
            if path in paths or copies.is_unchanged(path):
                report = self._report if path in paths else ImportReport()
                self._import(path, copies, report, "skip", again)
        for path in paths:
            if path not in earlier:
                self._import(path, copies, self._report, on_conflict, again)

    def restore_columns(self) -> None:
        """Adds the seat tables' metric columns again to episodes that were re-read from files."""
        copies = TableCopies(self._evidence)
        for path in copies.paths():
            if (
                path.name in copies.records
                and copies.records[path.name].metrics
                and copies.is_unchanged(path)
            ):
                self._import(path, copies, ImportReport(), "skip", again=False)

    def _import(
        self,
        path: Path,
        copies: TableCopies,
        report: ImportReport,
        on_conflict: OnConflict,
        again: bool,
    ) -> None:
        try:
            with open_seat_table(path, self._warehouse.game) as rows:
                table = _OneTable(self._warehouse, copies, path, rows, report, again)
                table.run(on_conflict)
                report.imported += len(table.imported - self._counted)
                report.duplicates += len(table.imported & self._counted)
                self._counted |= table.imported
        except InputError as error:
            report.skipped.append(Skipped(str(path), str(error)))


class _OneTable:
    def __init__(
        self,
        warehouse: Warehouse,
        copies: TableCopies,
        path: Path,
        rows: SeatRows,
        report: ImportReport,
        again: bool,
    ) -> None:
        self._warehouse, self._copies, self._path, self._rows = warehouse, copies, path, rows
        self._report, self._again = report, again
        self._is_stored_copy = path.parent == copies.folder
        self._entries = warehouse.entries()
        self._labels = version_labels(warehouse, rows.versions, report.warnings)
        self._numbered = defaultdict[str, dict[str, str]](dict)
        self._unclaimed = defaultdict[str, list[str]](list)  # as an earlier filmroom stored them
        for key, entry in self._entries.items():
            if entry.series and entry.number:
                self._numbered[entry.series][entry.number] = key
            elif entry.table_digest and not entry.series and self._is_stored_copy:
                self._unclaimed[key.removesuffix(f"-{entry.table_digest}")].append(key)
        self._aliases = ids_by_name(self._entries, copies.folder.parent)
        self.imported: set[str] = set()
        self._dropped: list[str] = []
        self._annotated: set[str] = set()  # episodes with files, which gain only columns

    def run(self, on_conflict: OnConflict) -> None:
        name, record = self._decide(on_conflict)
        self._series, self._spanned = record.series[0], record.series
        self._on_conflict = record.on_conflict
        parts = self._warehouse.parts_folder
        with PartWriter(parts, table_schemas(self._warehouse.game)) as writer:
            for batch in in_batches(self._games(self._report.skipped)):
                stored = stored_games(
                    self._warehouse, [k for g in batch for k in self._stored_ids(g)]
                )
                for game in batch:
                    self._enter(game, stored, writer)
            self._warehouse.copy_into(writer, self._annotated)
            for key in self._annotated:
                writer.index[key] = writer.index[key]._replace(series=self._series)
        has_rows = bool(writer.index)
        writer.index.clear()  # the commit reads it again, and it may be large
        if has_rows or (self._copies.folder / name).exists():
            self._copies.store(self._path, name, record)
        if has_rows:
            self._warehouse.commit([writer.folder.name], self._dropped)
        else:
            remove(writer.folder, inside=parts)
        self._describe_columns()

    def _games(self, skipped: list[Skipped]) -> Iterator[TableGame]:
        for game in self._rows.games(self._labels):
            if isinstance(game, TableGame):
                yield game
            else:
                skipped.append(Skipped(f"{self._path}: {game[0]}", str(game[1])))

    def _decide(self, on_conflict: OnConflict) -> tuple[str, TableRecord]:
        """The name of the table's copy, and the series that its games belong to."""
        place, records = digest_of(str(self._path.resolve()))[:8], self._copies.records
        name, marked = self._copies.name_for(self._path), self._copies.name_for(self._path, place)
        is_other_file = name in records and records[name].place != place
        if marked in records or (is_other_file and on_conflict == "keep-both"):
            name = marked
        earlier, metrics = records.get(name), sorted(self._rows.metrics.values())
        is_same_file = earlier and earlier.place in ("", place) and on_conflict == "skip"
        if earlier and (self._is_stored_copy or is_same_file):
            return name, earlier
        series = self._series_of(digest_of(name)[:6], on_conflict, earlier)
        place = earlier.place if earlier else "" if self._is_stored_copy else place
        return name, TableRecord(series, on_conflict, place, metrics)

    def _series_of(
        self, own: str, on_conflict: OnConflict, earlier: TableRecord | None
    ) -> list[str]:
        numbers = self._rows.numbers
        others = {s: ids for s, ids in self._numbered.items() if not numbers.isdisjoint(ids)}
        if on_conflict == "replace" and len(others) > 1:
            others.pop(own, None)
        if on_conflict == "keep-both" or not others:
            return [own]
        games = (game for game in self._games([]) if game.number in numbers)
        if not (found := overlaps(self._warehouse, self._entries, others, games)):
            return [own]
        best = found[0]
        other = next(
            (
                n.partition("-")[2]
                for n, r in self._copies.records.items()
                if r.series[0] == best.series
            ),
            "another table",
        )
        spanned = [best.series, *(each.series for each in found[1:] if each.is_same_run)]
        if on_conflict == "replace":
            if earlier and earlier.series[0] == own != best.series:  # it was taken for another run
                self._dropped = list(self._numbered.pop(own, {}).values())
            return spanned
        if not best.is_same_run:
            self._report.warnings.append(
                f"{self._path} numbers {best.shared:,} games as {other} does, and "
                f"{best.shared - best.equal:,} of those differ. It was taken for another run, and "
                "all its games count. If it is a corrected copy, import it again with "
                "`--on-conflict replace`."
            )
            return [own]
        if not best.is_beyond_chance:
            self._report.warnings.append(
                f"{self._path} has {best.shared:,} games with the numbers and results of {other}, "
                "which were taken for the same games. If it is another run, import it again with "
                "`--on-conflict keep-both`."
            )
        return spanned

    def _stored_ids(self, game: TableGame) -> list[str]:
        """The episodes that a game may be."""
        for series in self._spanned:
            if key := self._numbered[series].get(game.number):
                return [key]
        unclaimed = self._unclaimed.get(game.episode_id, [])
        names = [*filter(None, (global_id(game.episode_id), game.request_id))]
        plain = [name for name in names if name in self._entries]
        aliased = [key for name in names for key in self._aliases.get(name, ())[:1]]
        return [*dict.fromkeys([*plain, *aliased, *unclaimed])]

    def _enter(self, game: TableGame, stored: dict[str, StoredGame], writer: PartWriter) -> None:
        found = {k: stored[k].difference(game, self._entries[k]) for k in self._stored_ids(game)}
        if same := [key for key, difference in found.items() if difference is None]:
            self._add_to(same[0], stored[same[0]], game, writer)
            return
        key = next(iter(found), None)
        is_conflict = key and (
            global_id(game.episode_id) or self._entries[key].series or game.request_id
        )
        if not (key and is_conflict) or self._on_conflict == "keep-both":
            self._write(self._free_id(game, writer), game, writer)
        elif self._on_conflict == "replace" and self._entries[key].table_digest:
            self._write(key, game, writer)
        elif not self._is_stored_copy:  # whose conflicts were reported at its first import
            remedy = CONFLICT_ADVICE
            if not self._entries[key].table_digest:
                remedy = "That game has its own files, which outrank a table. Correct the table."
            reason = f"{key} is already the id of a game with {found[key]}. {remedy}"
            self._report.skipped.append(Skipped(f"{self._path}: {game.episode_id}", reason))

    def _add_to(self, key: str, stored: StoredGame, game: TableGame, writer: PartWriter) -> None:
        entry = self._entries[key]
        if not entry.table_digest:
            fits = len(game.account.seats) == len(stored.seats)
            if adds := {
                at: v for at, v in game.columns.items() if fits and at not in stored.columns
            }:
                self._annotated.add(key)
                self.imported.add(key)
                _write_columns(key, adds, writer)
            self._report.duplicates += not adds
        elif self._again or stored.lacks_part_of(game):
            self._write(key, stored.joined_with(game), writer)
        else:
            self._report.duplicates += 1
            if not entry.series:
                self._write(key, stored.joined_with(game), writer)
                self.imported.remove(key)

    def _free_id(self, game: TableGame, writer: PartWriter) -> str:
        ids = (game.episode_id, f"{game.episode_id}-{self._series}")
        free = (key for key in ids if key not in self._entries and key not in writer.index)
        return next(free, f"{game.episode_id}-{digest_of([self._series, game.number])[:12]}")

    def _write(self, key: str, game: TableGame, writer: PartWriter) -> None:
        number = None if key == global_id(game.episode_id) else game.number
        old = self._entries.get(key)
        series, number = (old.series, old.number) if old and old.series else (self._series, number)
        names = {*(old.other_ids if old else ()), *filter(None, [game.request_id])} - {key}
        entry = Entry(None, [], True, series, None, READER_VERSION, (*names,), series, number)
        writer.add_checked(key, entry, game.account)
        _write_columns(key, game.columns, writer)
        self.imported.add(key)
        self._report.warnings += [f"{self._path}: {key}: {text}" for text in game.account.warnings]

    def _describe_columns(self) -> None:
        rows, notes = self._rows, self._report.notes
        if rows.repeated:
            self._report.warnings.append(
                f"{self._path} lists {rows.repeated:,} games twice over, and they count once. If "
                "they are other games, tell them apart with a column batch_id."
            )
        if rows.metrics:
            notes.append(
                f"{self._path}: these columns are metrics: {', '.join(rows.metrics.values())}. "
                "One with the name of another metric has table_ before it."
            )
        notes += [
            f"{self._path}: the column {name} is no metric, as it holds text, such as {text!r}."
            for name, text in rows.left_out.items()
        ]


def _write_columns(key: str, columns: dict[tuple[int, str], float], writer: PartWriter) -> None:
    if columns:
        rows = [{"slot": slot, "name": name, "value": v} for (slot, name), v in columns.items()]
        writer.add_rows("seat_results", key, rows)
