"""Damage is found and repaired, old evidence can go, and a verdict outlives both."""

import errno
import json
import os
import shutil

import pytest

from filmroom import InputError
from filmroom.loop.record import folder as record
from tests.loop.conftest import casino, draft, skilful, tried  # noqa: F401

EVERYTHING = (
    "SELECT (SELECT count(*) FROM seats) AS seats, (SELECT sum(x) FROM positions) AS walked"
)


@pytest.fixture(scope="module")
def played(open_lab, tmp_path_factory):
    lab = open_lab(tmp_path_factory.mktemp("played") / "lab")
    lab.run_eval("starter", episodes=4, seed=1)
    table = lab.root / "seats.csv"
    rows = (f"7,{slot},p{slot},{'imposter,0' if slot < 2 else 'crew,1'}" for slot in range(8))
    table.write_text("episode_id,slot,policy,role,win\n" + "\n".join(rows))
    assert lab.import_episodes(table).imported == 1
    lab._parts.cleanup.close()
    return lab


@pytest.fixture
def copy(played, open_lab, tmp_path):
    return open_lab(shutil.copytree(played.root, tmp_path / "lab"))


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0xFF
    path.write_bytes(content)


def a_table(state):
    return next(state.glob("warehouse/parts/*/positions.parquet"))


DAMAGE = {
    "a flipped byte": lambda state: flip_a_byte(a_table(state)),
    "a table cut short": lambda state: os.truncate(a_table(state), 100),
    "a lost table": lambda state: a_table(state).unlink(),
    "a lost part": lambda state: shutil.rmtree(a_table(state).parent),
    "an empty catalog": lambda state: os.truncate(state / "warehouse/catalog.json", 0),
    "no warehouse": lambda state: shutil.rmtree(state / "warehouse"),
    "a store that is no database": lambda state: (state / "store/store.db").write_text("x" * 5000),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_doctor_repairs_damage_and_nothing_is_lost(cli, played, copy, damage):
    DAMAGE[damage](copy.root / ".filmroom")
    before = cli("sql", EVERYTHING, "--lab", copy.root)
    assert "Traceback" not in before.err
    assert {each.state for each in copy.doctor()} == {"ok", "repaired"}
    assert copy.sql(EVERYTHING) == played.sql(EVERYTHING)
    assert copy.policy("starter:v1").build == played.policy("starter:v1").build
    assert {each.state for each in copy.doctor()} == {"ok"}


def test_a_damaged_warehouse_names_its_remedy(cli, copy):
    DAMAGE["a table cut short"](copy.root / ".filmroom")
    assert "`filmroom doctor` rebuilds it" in cli("sql", EVERYTHING, "--lab", copy.root).err


def test_a_rebuild_keeps_the_rows_whose_evidence_is_gone(played, copy):
    shutil.rmtree(next(copy.root.glob(".filmroom/evidence/ereq_*")))
    draft_left = copy.root / f"record/.chain.json.{'0' * 32}.tmp"
    draft_left.touch()
    os.utime(draft_left, (0, 0))
    found = {each.part: each for each in copy.doctor(rebuild=True)}
    assert "Read 4 episodes" in found["warehouse"].detail
    assert (found["evidence"].state, found["disk"].state) == ("problem", "repaired")
    assert (copy.sql(EVERYTHING), draft_left.exists()) == (played.sql(EVERYTHING), False)


@pytest.mark.parametrize(
    ("path", "text", "named"),
    [
        ("record/format", "2", "record has format 2"),
        (".filmroom/format", "2", ".filmroom has format 2"),
        (".filmroom/warehouse/catalog.json", '{"format": 2}', "warehouse has format 2"),
        ("record/chain.json", "[{}]", "Restore record/ from git"),
        ("filmroom.toml", 'gmae = "crewrift"', "Did you mean game"),
    ],
)
def test_what_doctor_cannot_repair_is_named_and_left_alone(cli, copy, path, text, named):
    (copy.root / path).write_text(text)
    ran = cli("doctor", "--lab", copy.root, "--json")
    problems = [check["detail"] for check in ran.json["checks"] if check["state"] == "problem"]
    assert (ran.code, named in problems[0], (copy.root / path).read_text()) == (1, True, text)


def test_doctor_needs_no_lab(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ran = cli("doctor")
    assert (ran.code, "crewrift" in ran.out, "command, knobs" in ran.out) == (0, True, True)


def test_pruning_asks_first_and_frees_the_stores_copy_too(cli, copy):
    prune = ("prune", "--lab", copy.root, "--json", "--older-than")
    assert cli(*prune, 1, "--yes").json["episodes"] == 0
    assert (cli(*prune, 0).json["episodes"], copy.sql("FROM episodes").num_rows) == (4, 5)
    assert cli(*prune, 0, "--yes").json["episodes"] == 4
    assert (copy.sql("FROM episodes").num_rows, [*copy.root.rglob("replay")]) == (1, [])
    assert {each.state for each in copy.doctor()} == {"ok"}


@pytest.mark.slow
def test_a_verdict_is_recomputed_and_promoted_after_pruning(casino):  # noqa: F811
    lab = (made := casino()).lab
    made.chance = skilful
    won, futile = tried(lab, "won"), tried(lab, "futile", variants=[{"stealth": 1}])
    undecided = tried(lab, "undecided", variants=[{"skill": 3}], data={"episodes": 44})
    pruned = lab.prune(0, remove=True)
    assert (pruned.episodes, pruned.still_needed) == (
        won.episodes + futile.episodes,
        undecided.episodes,
    )
    assert lab.recompute("won")[won.winner] == won.lead.decision
    assert lab.promote("won").champion == won.winner
    assert lab.test("undecided", extend=20).episodes == undecided.episodes + 20
    with pytest.raises(InputError, match="no longer in this lab"):
        lab.test("futile", extend=20)

    verdict = lab.root / "record/tests/002-futile/verdict.json"
    forged = json.loads(verdict.read_text())
    forged["findings"][0]["decision"]["verdict"] = "signal"
    verdict.write_text(json.dumps(forged))
    assert "futile does not follow" in next(d.detail for d in lab.doctor() if d.part == "record")


@pytest.mark.slow
@pytest.mark.parametrize("full_at", ["launches.json", "inputs.json", "verdict.json"])
def test_a_full_disk_during_a_verdict_loses_nothing(casino, monkeypatch, full_at):  # noqa: F811
    steady, troubled = casino("steady"), casino("troubled")
    expected = tried(steady.lab, data={"episodes": 44})
    draft(troubled.lab, data={"episodes": 44})
    troubled.lab.register("h")

    def no_space(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def write(path, content, write=record.write_atomically):
        with monkeypatch.context() as patch:
            if path.name == full_at:
                patch.setattr(os, "fsync", no_space)
            write(path, content)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(record, "write_atomically", write)
        troubled.lab.test("h")
    assert {each.state for each in troubled.lab.doctor()} == {"ok"}
    assert (troubled.lab.test("h").findings, troubled.plans) == (expected.findings, steady.plans)
