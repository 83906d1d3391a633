"""Checking and repairing `.filmroom`. The evidence is the source, and is never changed here."""

import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from filmroom._util.files import remove
from filmroom._util.units import counted
from filmroom.lab.upkeep.findings import Diagnosis
from filmroom.lab.upkeep.pruning import BEING_PRUNED
from filmroom.warehouse.importer import Importer
from filmroom.warehouse.integrity import older_rows_warnings
from filmroom.warehouse.matching import stored_twice
from filmroom.warehouse.store import Warehouse
from filmroom.warehouse.table_copies import TABLES_FOLDER, TableCopies

_LOW_DISK_BYTES = 2**28
_ABANDONED_SECONDS = 600


def examine_disk(root: Path) -> Iterator[Diagnosis]:
    """Removes what killed commands left half written, and looks at the free space."""
    draft = f".*.{'[0-9a-f]' * 32}.tmp"  # as `write_atomically` names them
    folders = ("", "*/", "record/**/", ".filmroom/*/")
    drafts = [path for folder in folders for path in root.glob(folder + draft)]
    drafts += root.glob(".filmroom/evidence/.e*_*")
    drafts += root.glob(f".filmroom/evidence/.{'[0-9a-f]' * 8}-*")
    stale = {path for path in drafts if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS}
    for path in stale:
        remove(path, inside=path.parent)
    free = shutil.disk_usage(root).free
    detail = f"{free / 2**30:.1f} GiB free."
    if stale:
        detail = f"Removed {counted(len(stale), 'unfinished file')}. {detail}"
    if free < _LOW_DISK_BYTES:
        yield Diagnosis("disk", "problem", f"{detail} `filmroom prune` makes room.")
    else:
        yield Diagnosis("disk", "repaired" if stale else "ok", detail)


def set_aside_damaged_store(database: Path) -> str | None:
    """Moves a SQLite store that fails its own check out of the way, and says so."""
    if not database.exists():
        return None
    try:
        with closing(sqlite3.connect(database)) as connection:
            if connection.execute("PRAGMA quick_check").fetchone() == ("ok",):
                return None
    except sqlite3.OperationalError:  # busy or unreadable, which is not damage
        return None
    except sqlite3.DatabaseError:
        pass
    aside = database.parent / f"damaged-{time.time_ns()}"
    aside.mkdir()
    for path in database.parent.glob(f"{database.name}*"):
        path.rename(aside / path.name)
    return (
        f"It was damaged, and is now in {aside}. The new one has the record's policies, and no "
        "batches or tokens. Imported episodes are not affected."
    )


def examine_warehouse(
    warehouse: Warehouse, importer: Importer, rebuild: bool, progress: Callable[[int, int], None]
) -> Iterator[Diagnosis]:
    """Drops damaged parts, and imports whatever evidence the warehouse then lacks.

    Rows are replaced only by new ones, and only from files that are as they were when first read.
    """
    evidence = importer.evidence
    folders = {path.name: path for path in evidence.glob("[!.]*") if path.name != TABLES_FOLDER}
    copies = TableCopies(evidence)
    tables = copies.paths()
    changed = [path for path in tables if not copies.is_unchanged(path)]
    with warehouse.writing():
        damaged, dropped = warehouse.begin_repair()
    known = warehouse.entries()
    altered = [key for key, entry in known.items() if not importer.is_intact(key, entry)]
    wanted = folders.keys() - ({*altered} if rebuild else known.keys())
    paths = [*(folders[name] for name in sorted(wanted)), *(t for t in tables if t not in changed)]
    report = importer.run(paths, progress=progress, again=rebuild)
    with warehouse.writing():
        warehouse.end_repair()
    entries = warehouse.entries()
    repairs = [f"Dropped {counted(damaged, 'damaged part')}."] if damaged else []
    if report.imported:
        repairs.append(f"Read {counted(report.imported, 'episode')} from the evidence.")
    older = older_rows_warnings(entries.values(), warehouse.game)
    detail = " ".join([*repairs, f"It holds {len(entries):,} episodes.", *older])
    if lost := sorted(dropped - entries.keys()):
        detail += (
            f" {len(lost):,}, such as {lost[0]}, are lost with their files: import them again."
        )
    yield Diagnosis("warehouse", "problem" if lost else "repaired" if repairs else "ok", detail)

    problems = [f"{each.path} cannot be read: {each.reason}" for each in report.skipped[:3]]
    problems += [
        f"{path} has changed, and was not read. Import the table again." for path in changed
    ]
    if any(evidence.glob(f"{BEING_PRUNED}*")):
        problems.append("A prune was stopped. Run it again.")
    elif altered:
        problems.append(
            f"Files of {len(altered):,} episodes, such as {altered[0]}, are gone or changed. Their "
            "rows still answer queries, but cannot be rebuilt until you import them again."
        )
    if twice := stored_twice(entries, evidence):
        problems.append(
            f"{len(twice):,} league games count more than once, as {' and '.join(twice[0][:2])} "
            f"do. To join each into one: `filmroom import {evidence} --on-conflict replace`."
        )
    kept = f"{len(folders):,} episodes and {len(tables):,} seat tables."
    yield Diagnosis("evidence", "problem" if problems else "ok", " ".join(problems) or kept)
