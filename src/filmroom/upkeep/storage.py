"""Checking and repairing `.filmroom`. The evidence is the source, and is never changed here."""

import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from filmroom.upkeep.findings import Diagnosis
from filmroom.warehouse.importer import Importer
from filmroom.warehouse.store import Warehouse

_LOW_DISK_BYTES = 2**28
_ABANDONED_SECONDS = 600
_TABLES = "tables"


def examine_disk(root: Path) -> Iterator[Diagnosis]:
    """Removes what killed commands left half written, and looks at the free space."""
    draft = f".*.{'[0-9a-f]' * 32}.tmp"  # as `write_atomically` names them
    folders = ("", "*/", "record/**/", ".filmroom/*/")
    drafts = [path for folder in folders for path in root.glob(folder + draft)]
    drafts += root.glob(".filmroom/evidence/.e*_*")
    stale = {path for path in drafts if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS}
    for path in stale:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
    free = shutil.disk_usage(root).free
    detail = (
        f"Removed {len(stale)} unfinished files. " * bool(stale) + f"{free / 2**30:.1f} GiB free."
    )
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
    """Drops damaged parts, and imports whatever evidence the warehouse then lacks."""
    evidence = importer.evidence
    folders = {path.name: path for path in evidence.glob("[!.]*") if path.name != _TABLES}
    tables = sorted((evidence / _TABLES).glob("[!.]*"), key=lambda path: path.stat().st_mtime_ns)
    with warehouse.writing():
        damaged = warehouse.drop_damaged_parts()
        if rebuild:  # rows whose evidence is gone cannot be made again, so they stay
            entries = warehouse.entries().items()
            from_tables = [key for key, entry in entries if entry.table_digest and tables]
            warehouse.commit([], {*folders, *from_tables})
    known = warehouse.entries()
    lacking = [folders[name] for name in sorted(folders.keys() - known.keys())]
    report = importer.run([*lacking, *tables], progress=progress)
    entries = warehouse.entries().items()
    repairs = [f"Dropped {damaged} damaged part{'s' * (damaged != 1)}."] * bool(damaged)
    repairs += [f"Read {report.imported:,} episodes from the evidence."] * bool(report.imported)
    detail = " ".join([*repairs, f"It holds {len(entries):,} episodes."])
    yield Diagnosis("warehouse", "repaired" if repairs else "ok", detail)

    problems = [f"{each.path} cannot be read: {each.reason}" for each in report.skipped[:3]]
    incomplete = [
        key
        for key, entry in entries
        if not all((evidence / key / name).exists() for name in entry.files)
    ]
    if incomplete:
        problems.append(
            f"Files of {len(incomplete):,} episodes, such as {incomplete[0]}, are gone. "
            "Their rows still answer queries, but cannot be rebuilt."
        )
    kept = f"{len(folders):,} episodes and {len(tables):,} seat tables."
    yield Diagnosis("evidence", "problem" if problems else "ok", " ".join(problems) or kept)
