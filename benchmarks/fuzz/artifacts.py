"""Artifacts and logs: changed rows, schemas, records and bytes, in both artifact formats."""

import csv
import io
import json
import sqlite3
import zipfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.fuzz.mutations import any_value, mutated_bytes, mutated_value, some
from filmroom.games.crewrift.tables.beliefs import belief_tables
from filmroom.plugin.protocol import EpisodeEvidence
from tests.support import house_roster, play

_TABLES = ("traces", "metrics", "positions")
_PHASES = [(0, "Lobby"), (190, "RoleReveal"), (310, "Playing"), (900, "Voting")]
_RECORDS = [
    {"kind": "metric", "metric_kind": "gauge", "name": "drift", "value": 2.5, "tags": {"tick": 7}},
    {"kind": "trace", "tick": 3, "event": "domain.phase_change", "data": {"to": "Playing"}},
    {"tick": 9, "name": "domain.decision_snapshot", "data": {"self": {"x": 3}, "intent": {}}},
]
_CHANGES = [
    *["UPDATE {table} SET {column} = ?1 WHERE rowid % 7 = 0"] * 6,
    "UPDATE {table} SET {column} = CAST(x'ff80' AS TEXT) WHERE ?1 IS NOT NULL",
    "UPDATE traces SET tick = ?1 WHERE event = 'domain.phase_change'",
    "DROP TABLE positions",
    "DROP TABLE {table}",
    "DELETE FROM {table}",
    "ALTER TABLE {table} DROP COLUMN {column}",
    "ALTER TABLE {table} RENAME COLUMN {column} TO rowid",
    "ALTER TABLE {table} ADD COLUMN extra AS (zeroblob(100000))",
    "CREATE INDEX quick ON {table} ({column} DESC)",
    "UPDATE sqlite_master SET rootpage = 2",
    "UPDATE sqlite_master SET sql = sql || ' WITHOUT ROWID' WHERE name = '{table}'",
    "UPDATE sqlite_master SET sql = 'CREATE VIEW {table} AS SELECT 1' WHERE name = '{table}'",
]


def zipped(members: dict[str, bytes], method: int = zipfile.ZIP_DEFLATED) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method, 1)
    return buffer.getvalue()


@contextmanager
def _opened(content: bytes):
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        database.deserialize(content)
        yield database


def _members(artifact) -> dict[str, bytes]:
    """An artifact with a sample of its rows, so that a case takes milliseconds."""
    with zipfile.ZipFile(artifact) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    if "trace.db" in members:
        with _opened(members["trace.db"]) as database:
            for table in _TABLES:
                changes = "AND event != 'domain.phase_change'" if table == "traces" else ""
                database.execute(f"DELETE FROM {table} WHERE seq > 30 AND seq % 499 {changes}")
            database.execute("VACUUM")
            members["trace.db"] = database.serialize()
    return members


def _mutated_database(rng: Random, content: bytes) -> bytes:
    if rng.random() < 0.4:
        return mutated_bytes(rng, content, near=[32, 64, 100, *range(0, len(content), 4096)])
    with _opened(content) as database:
        database.execute("PRAGMA writable_schema = ON")
        for _ in some(rng):
            table, change, value = rng.choice(_TABLES), rng.choice(_CHANGES), any_value(rng)
            with suppress(sqlite3.Error, OverflowError, UnicodeError, IndexError):
                column = rng.choice(database.execute(f"PRAGMA table_info({table})").fetchall())[1]
                value = json.dumps(value) if isinstance(value, list | dict) else value
                statement = change.format(table=table, column=column)
                database.execute(statement, [value] if "?1" in change else [])
        return database.serialize()


def _telemetry(rng: Random, records: list, suffix: str) -> bytes:
    if suffix == ".jsonl":
        return "\n".join(map(json.dumps, records)).encode()
    if suffix == ".json":
        return json.dumps({"records": records}).encode()
    flat = [
        {key: record.get(key) for key in ("kind", "tick", "name", "metric_kind", "value")}
        | {f"{key}_json": json.dumps(record.get(key)) for key in ("data", "tags")}
        for record in [_RECORDS[0], *records]
        if isinstance(record, dict)
    ]
    if suffix == ".csv":
        csv.writer(text := io.StringIO()).writerows([flat[0], *(row.values() for row in flat)])
        return text.getvalue().encode(errors="surrogatepass")
    try:
        table = pa.Table.from_pylist(flat)
        pq.write_table(table, buffer := io.BytesIO(), compression=rng.choice(["none", "snappy"]))
    except (pa.ArrowException, OverflowError, UnicodeError):
        return b"PAR1"
    return buffer.getvalue()


def _mutated_members(rng: Random, original: dict[str, bytes]) -> dict[str, bytes]:
    members = original.copy()
    if "trace.db" in members:
        members["trace.db"] = _mutated_database(rng, members["trace.db"])
        described = "summary.json"
    else:
        lines = members.pop("telemetry.jsonl").splitlines()
        records = [*_RECORDS, *map(json.loads, rng.sample(lines, min(len(lines), 6)))]
        for _ in some(rng):
            at = rng.randrange(len(records))
            records[at] = mutated_value(rng, records[at])
        suffix, described = rng.choice([".jsonl", ".json", ".csv", ".parquet"]), "manifest.json"
        content = _telemetry(rng, records, suffix)
        members[f"t{suffix}"] = mutated_bytes(rng, content) if rng.random() < 0.4 else content
        members[described] = json.dumps({"files": [f"t{suffix}"]}).encode()
    if rng.random() < 0.2:
        members[described] = json.dumps(mutated_value(rng, json.loads(members[described]))).encode()
    return members


@contextmanager
def target(scratch: Path, episodes: Path | None):
    played = play(house_roster(), traced=True, maxTicks=600)
    artifacts = [io.BytesIO(played.artifacts[0]), *sorted((episodes or scratch).glob("*/*.zip"))]
    seeds = [*map(_members, artifacts)]
    telemetry = [members for members in seeds if "trace.db" not in members]
    databases = [members for members in seeds if "trace.db" in members]
    telemetry.append({"telemetry.jsonl": b"{}"})
    log = "\n".join([*map(json.dumps, _RECORDS), played.log_endings[0]]).encode()
    evidence = EpisodeEvidence(artifacts={0: scratch / "artifact.zip"}, logs={0: scratch / "log"})

    def run_case(rng: Random) -> str:
        members = rng.choice(rng.choice([telemetry, databases]))
        if rng.random() < 0.15:
            data = zipped(members, rng.choice([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED]))
            data = mutated_bytes(rng, data, near=[0, *range(max(len(data) - 300, 0), len(data))])
        else:
            data = zipped(_mutated_members(rng, members))
        evidence.artifacts[0].write_bytes(data)
        evidence.logs[0].write_bytes(mutated_bytes(rng, rng.choice([log, repr(log).encode()])))
        warnings, speed = [], rng.choice([1, 2, 2**31 - 1])
        for table in belief_tables(evidence, _PHASES, speed, warnings).values():
            table.validate(full=True)
        return "refused" if warnings else "read"

    yield run_case
