"""Both artifact lineages, their other formats, and the fallbacks."""

import csv
import io
import json
import sqlite3
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from filmroom.plugin.protocol import EpisodeEvidence
from tests.support import GAME

RECORDS = [
    {
        "kind": "trace",
        "tick": 7,
        "event": "mode_entered",
        "name": "mode_entered",
        "data": {"mode": "hunt"},
    },
    {"kind": "metric", "metric_kind": "gauge", "name": "drift", "value": 2.5, "tags": {"tick": 7}},
    {
        "kind": "trace",
        "tick": 9,
        "name": "domain.decision_snapshot",
        "data": {"self": {"x": 3, "y": 4}, "intent": {"kind": "kill"}},
    },
]
FLAT = [
    {key: r.get(key) for key in ("kind", "tick", "name", "metric_kind", "value")}
    | {f"{key}_json": json.dumps(r.get(key, {})) for key in ("data", "tags")}
    for r in RECORDS
]


def as_csv():
    writer = csv.DictWriter(text := io.StringIO(), FLAT[0])
    writer.writeheader()
    writer.writerows(FLAT)
    return text.getvalue()


def as_parquet():
    pq.write_table(pa.Table.from_pylist(FLAT), buffer := io.BytesIO())
    return buffer.getvalue()


def read(tmp_path, members=None, log=None, replay=None):
    artifacts, logs = {}, {}
    if members is not None:
        artifacts[0] = tmp_path / "artifact.zip"
        with zipfile.ZipFile(artifacts[0], "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)
    if log is not None:
        logs[0] = tmp_path / "log"
        logs[0].write_bytes(log)
    account = GAME.reconstruct(EpisodeEvidence(replay=replay, artifacts=artifacts, logs=logs))
    return {
        name: table.to_pylist()
        for name, table in account.tables.items()
        if name.startswith("trace")
    }, account.warnings


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("telemetry.jsonl", "\n".join(map(json.dumps, RECORDS)) + '\n{"cut'),
        ("telemetry.json", json.dumps({"records": RECORDS})),
        ("renamed.csv", as_csv()),
        ("telemetry.parquet", as_parquet()),
    ],
    ids=["jsonl", "json", "csv", "parquet"],
)
def test_every_telemetry_format_gives_the_same_rows(tmp_path, name, content):
    tables, warnings = read(
        tmp_path, {"manifest.json": json.dumps({"files": [name]}), name: content}
    )
    cut = ["The trace of seat 0 has 1 malformed line, left out."]
    assert warnings == (cut if name.endswith(".jsonl") else [])
    assert [(e["server_tick"], e["event"]) for e in tables["trace_events"]] == [
        (7, "mode_entered"),
        (9, "domain.decision_snapshot"),
    ]
    assert [(m["name"], m["kind"], m["value"]) for m in tables["trace_metrics"]] == [
        ("drift", "gauge", 2.5)
    ]
    assert [(p["server_tick"], p["x"], p["y"], p["intent"]) for p in tables["trace_positions"]] == [
        (9, 3, 4, "kill")
    ]


@pytest.mark.parametrize(
    "wrap", [bytes, lambda log: repr(log).encode()], ids=["plain", "bytes literal"]
)
def test_a_damaged_artifact_falls_back_to_the_summary_in_the_log(tmp_path, episodes, wrap):
    log = (
        episodes["real-03-prime-crewborg-disconnect"]["folder"] / "logs/policy_agent_0.log"
    ).read_bytes()
    tables, warnings = read(tmp_path, {"trace.db": b"SQLite format 3\0" + bytes(999)}, wrap(log))
    assert "artifact of seat 0 was left out" in warnings[0]
    assert tables["traces"][0]["source"] == "summary"
    assert {"slot": 0, "event": "domain.player_event", "count": 47} in tables["trace_counts"]


@pytest.mark.parametrize(
    ("name", "slot"), [("real-07-hunt-crewborg", 0), ("real-16-hunt-speed2-crewborg", 3)]
)
def test_a_database_with_no_positions_is_aligned_by_its_changes_of_phase(
    tmp_path, episodes, name, slot
):
    folder = episodes[name]["folder"]
    content, replay = (
        zipfile.ZipFile(folder / f"policy_artifact_{slot}.zip").read("trace.db"),
        (folder / "replay").read_bytes(),
    )
    database = sqlite3.connect(":memory:")
    database.deserialize(content)
    database.execute("DROP TABLE positions")
    logged, aligned = (
        read(tmp_path, {"trace.db": db}, replay=replay)[0] for db in (content, database.serialize())
    )
    assert (logged["traces"][0]["clock"], aligned["traces"][0]["clock"]) == ("logged", "aligned")
    pairs = zip(logged["trace_events"], aligned["trace_events"], strict=True)
    assert max(abs(one["server_tick"] - other["server_tick"]) for one, other in pairs) <= 4


def test_a_databases_own_sql_is_never_run(tmp_path):
    database = sqlite3.connect(":memory:")
    database.execute(
        "CREATE VIEW traces AS "
        "WITH RECURSIVE n AS (SELECT 1 tick UNION ALL SELECT tick FROM n) SELECT * FROM n"
    )
    tables, warnings = read(tmp_path, {"trace.db": database.serialize()})
    assert (tables, "no table of traces" in warnings[0]) == ({}, True)
