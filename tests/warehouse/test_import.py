import gzip
import json
import os
import shutil
import subprocess
import sys

import pytest

from filmroom import FilmroomError, InputError
from tests.support import episode_row, results, write_episode

ROSTER = [f"bot{slot}:v1" for slot in range(8)]
TABLES = (
    "episodes",
    "seats",
    "events",
    "positions",
    "sightings",
    "meetings",
    "ballots",
    "trace_events",
    "trace_positions",
)


def sizes(lab):
    return {table: lab.sql(f"FROM {table}").num_rows for table in TABLES}


def column(lab, query):
    return lab.sql(query).column(0).to_pylist()


@pytest.mark.slow
def test_importing_twice_adds_nothing_in_any_form(lab, games, tmp_path):
    for game in games:
        write_episode(tmp_path / "in", episode_row(ROSTER), played=game)
    assert lab.import_episodes(tmp_path / "in").imported == 3
    before = sizes(lab)
    assert all(before.values())
    (tmp_path / "bare").write_bytes(gzip.compress(games[0].replay))
    again = lab.import_episodes(tmp_path / "in", tmp_path / "bare")
    assert (again.imported, again.duplicates, sizes(lab)) == (0, 4, before)


def test_a_bare_replay_gives_way_to_its_episode(lab, games, tmp_path):
    (tmp_path / "bare").write_bytes(games[0].replay)
    (tmp_path / "other").write_bytes(games[1].replay)
    assert lab.import_episodes(tmp_path / "bare", tmp_path / "other").unseated == 2
    positions, row = sizes(lab)["positions"], episode_row(ROSTER)
    lab.import_episodes(write_episode(tmp_path, row, played=games[0]))
    assert sorted(column(lab, "SELECT policy FROM seats WHERE slot = 0")) == ["Player1", "bot0:v1"]
    assert sizes(lab)["positions"] == positions


def test_two_episodes_with_one_replay_are_both_kept(lab, games, tmp_path):
    folders = [write_episode(tmp_path, episode_row(ROSTER), played=games[0]) for _ in range(2)]
    assert lab.import_episodes(*folders).imported == 2


@pytest.mark.slow
def test_a_bad_episode_is_skipped_with_its_reason_and_the_rest_go_in(cli, lab, games, tmp_path):
    folders = [
        write_episode(tmp_path / "in", episode_row(ROSTER), played=games[0]) for _ in range(5)
    ]
    (folders[0] / "results.json").write_text('{"scores": [1, 2')
    (folders[1] / "results.json").write_text('{"scores": [1], "win": "yes"}')
    (folders[2] / "episode.json").write_text("[]")
    (folders[3] / "results.json").unlink()
    (folders[3] / "replay").write_bytes(b"nonsense")
    ran = cli("import", tmp_path / "in", tmp_path / "absent", "--lab", lab.root, "--json")
    reasons = {entry["path"]: entry["reason"] for entry in ran.json["skipped"]}
    assert (ran.code, ran.json["imported"], len(reasons)) == (2, 1, 5)
    for folder, cause in zip(
        folders, ("not valid JSON", "'win'", "JSON object", "not a Crewrift replay"), strict=False
    ):
        assert cause in reasons[str(folder)]
    assert [path.name for path in (lab.root / ".filmroom/evidence").iterdir()] == [folders[4].name]


def test_partial_and_unreadable_replays_are_marked_and_results_still_count(lab, games, tmp_path):
    for name, replay in (("cut", games[0].replay[:20_000]), ("junk", b"junk")):
        folder = write_episode(
            tmp_path / "in", episode_row(ROSTER, id=f"ereq_{name}"), played=games[0]
        )
        (folder / "replay").write_bytes(replay)
    (tmp_path / "in" / "alone.bitreplay").write_bytes(games[1].replay[:20_000])
    assert len(lab.import_episodes(tmp_path / "in").warnings) == 3
    found = lab.sql(
        "SELECT replay_status, valid, winner IS NULL AS open FROM episodes ORDER BY episode_id"
    ).to_pylist()
    assert [tuple(row.values()) for row in found] == [
        ("truncated", False, True),
        ("truncated", True, False),
        ("unreadable", True, False),
    ]
    assert not column(lab, "FROM positions JOIN episodes USING (episode_id) WHERE tick > ticks")
    assert column(lab, "SELECT DISTINCT win FROM seats WHERE episode_id LIKE 'ep_%'") == [None]


def test_more_evidence_of_a_known_episode_completes_it_and_less_takes_nothing(lab, games, tmp_path):
    row = episode_row(ROSTER)
    early = write_episode(tmp_path / "early", row | {"status": "running"})
    lab.import_episodes(early)
    assert column(lab, "SELECT invalid_reason FROM episodes") == ["unfinished"]
    lab.import_episodes(write_episode(tmp_path / "late", row, played=games[0]))
    assert (lab.import_episodes(early).duplicates, column(lab, "SELECT valid FROM episodes")) == (
        1,
        [True],
    )


def test_the_lab_keeps_its_own_evidence_and_can_rebuild_from_it(lab, games, tmp_path):
    write_episode(tmp_path / "in", episode_row(ROSTER), played=games[0])
    (tmp_path / "in" / "bare.bitreplay").write_bytes(games[1].replay)
    (tmp_path / "in" / "seats.csv").write_text(
        "episode_id,slot,policy,role,win\ne,0,a,crew,1\ne,1,b,imposter,0\n"
    )
    lab.import_episodes(tmp_path / "in")
    before = sizes(lab), lab.sql("FROM seats ORDER BY ALL")
    shutil.rmtree(tmp_path / "in")
    shutil.rmtree(lab.root / ".filmroom/warehouse")
    assert lab.import_episodes(lab.root / ".filmroom/evidence").imported == 3
    assert (sizes(lab), lab.sql("FROM seats ORDER BY ALL")) == before


def test_parquet_is_written_in_batches(real_lab):
    assert len(list(real_lab.root.glob(".filmroom/warehouse/parts/*/positions.parquet"))) <= 2


def named_row(policies):
    row = episode_row(policies)
    return row | {
        "participants": [p | {"player_name": p["policy_name"]} for p in row["participants"]]
    }


def test_results_in_another_order_than_the_participants_are_matched_by_name(lab, tmp_path):
    names = [f"bot{slot}" for slot in reversed(range(8))]
    lab.import_episodes(
        write_episode(tmp_path, named_row(ROSTER), results(winner="imposter", names=names))
    )
    assert column(lab, "SELECT policy FROM seats WHERE win ORDER BY policy") == [
        "bot0:v1",
        "bot1:v1",
    ]


def test_such_results_are_refused_where_a_name_fits_two_versions(lab, tmp_path):
    roster = ["bot:v1", "bot:v2", *ROSTER[2:]]
    names = [*(f"bot{slot}" for slot in range(2, 8)), "bot", "bot (2)"]
    report = lab.import_episodes(write_episode(tmp_path, named_row(roster), results(names=names)))
    assert (report.imported, "cannot be matched" in report.skipped[0].reason) == (0, True)


def test_results_in_another_order_than_the_replay_are_not_misattributed(lab, games, tmp_path):
    shuffled = {
        key: value[::-1] if isinstance(value, list) else value
        for key, value in games[0].results.items()
    }
    report = lab.import_episodes(
        write_episode(tmp_path, episode_row(ROSTER), shuffled, played=games[0])
    )
    assert (report.warnings, column(lab, "SELECT score FROM seats ORDER BY slot")) == (
        [],
        games[0].results["scores"],
    )


ZEROS = [0] * 8


@pytest.mark.parametrize(
    ("filed", "reason", "failures"),
    [
        (results(winner=None, tasks=ZEROS, kills=ZEROS), "no_winner", []),
        (results(imposters=(), winner=None, tasks=ZEROS), "never_started", []),
        (
            results(imposters=(), winner=None, tasks=ZEROS, connect_timeout=[0, 0, 1, *ZEROS[3:]]),
            "connect_timeout",
            [2],
        ),
        (results(winner=None, disconnect_timeout=[1, *ZEROS[1:]]), "disconnect_timeout", [0]),
        (
            results(
                winner=None,
                scores=[4, -100, *ZEROS[2:]],
                connect_timeout=None,
                disconnect_timeout=None,
            ),
            "disconnect_timeout",
            [1],
        ),
        (results(imposters=()), "wrong_role_counts", []),
        (results(win=[True] * 8), "inconsistent_results", []),
    ],
    ids=[
        "ended at once with no flag",
        "no roles dealt",
        "no-show",
        "disconnect",
        "only -100",
        "no imposters",
        "all won",
    ],
)
def test_dead_games_are_found_by_structure_and_counters(lab, tmp_path, filed, reason, failures):
    lab.import_episodes(write_episode(tmp_path, episode_row(ROSTER), filed))
    assert lab.sql("SELECT valid, invalid_reason, winner FROM episodes").to_pylist() == [
        {"valid": False, "invalid_reason": reason, "winner": None}
    ]
    assert column(lab, "SELECT slot FROM seats WHERE failure IS NOT NULL") == failures


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_saved_on_windows_reads_the_same(lab, tmp_path, encoding):
    folder = write_episode(tmp_path / "mes épisodes [1]", episode_row(ROSTER), results())
    for path in folder.glob("*.json"):
        path.write_text(
            json.dumps(json.loads(path.read_text()), indent=1), encoding, newline="\r\n"
        )
    lab.import_episodes(folder)
    assert column(lab, "SELECT winner FROM episodes") == ["crew"]


def test_a_lab_works_in_an_awkward_folder(open_lab, tmp_path):
    lab = open_lab(tmp_path / "it's [my] lab é slot=3")
    lab.import_episodes(write_episode(tmp_path, episode_row(ROSTER), results()))
    assert column(lab, "SELECT slot FROM seats") == list(range(8))


@pytest.mark.parametrize(
    "query",
    [
        "DROP VIEW seats",
        "SELECT 1; SELECT 2",
        "COPY seats TO '{root}/.filmroom/warehouse/x.csv'",
        "/* */ EXPLAIN ANALYZE COPY seats TO '{root}/.filmroom/warehouse/x.csv'",
        "FROM read_text('{root}/filmroom.toml')",
        "SET enable_external_access = true",
        "SELEC 1",
    ],
)
def test_sql_only_reads_the_warehouse(local_lab, query):
    with pytest.raises(InputError):
        local_lab.sql(query.format(root=local_lab.root))
    assert not list(local_lab.root.glob(".filmroom/warehouse/*.csv"))


def test_sql_prints_plain_json_even_on_an_empty_lab(cli, lab):
    query = "SELECT count(*) n, sum(slot) total, sum(2) + 1 nil, 1.5 d, 'nan'::DOUBLE f FROM seats"
    assert cli("sql", query, "--lab", lab.root, "--json").json == [
        {"n": 0, "total": None, "nil": None, "d": 1.5, "f": None}
    ]
    assert cli("sql", "SELECT sum(x) s FROM range(4) t(x)", "--lab", lab.root, "--json").json == [
        {"s": 6}
    ]
    assert "\\x1b" in cli("sql", "SELECT chr(27) || '[2J'", "--lab", lab.root).out


def test_output_is_utf8_in_an_ascii_locale(lab):
    done = subprocess.run(
        [sys.executable, "-m", "filmroom", "sql", "SELECT chr(233) AS name", "--lab", lab.root],
        env=os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
        capture_output=True,
        check=True,
    )
    assert "é" in done.stdout.decode()


def test_a_newer_format_is_refused_by_name(lab):
    (lab.root / ".filmroom/format").write_text("2")
    with pytest.raises(FilmroomError, match=r"format 2.*Upgrade"):
        type(lab)(lab.root)


def test_a_whole_replay_replaces_a_cut_one_and_never_the_other_way(lab, games, tmp_path):
    row = episode_row(ROSTER)
    cut, whole = (write_episode(tmp_path / name, row, played=games[0]) for name in ("cut", "whole"))
    (cut / "replay").write_bytes(games[0].replay[:20_000])
    statuses = []
    for folder in (cut, whole, cut):
        assert lab.import_episodes(folder).imported == 1
        statuses += column(lab, "SELECT replay_status FROM episodes")
        if folder == whole:
            (cut / "logs/game.log").write_text("something new")
    assert statuses == ["truncated", "verified", "verified"]
