"""One game is one episode, and one version is one policy, whatever the source."""

import gzip
import json
import re
import shutil
import uuid

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support import episode_row, results, write_episode

POLICIES = [f"p{slot}:v1" for slot in range(8)]
ONE, TWO = "1e2feb89-414c-443c-9027-c4d1c386bbc4", "e4b06ce6-0741-47a8-bce4-2c8218072e8c"


def column(lab, query):
    return lab.sql(query).columns[0].to_pylist()


def winners(lab):
    return column(lab, "SELECT winner FROM episodes ORDER BY episode_id")


def league_record(policies=POLICIES, **fields):
    """A league's recorded episode: a UUID for an id, and the build as a tag."""
    seats = [
        {"position": slot, "policy": {"name": label[:-3], "version": int(label[-1])}}
        for slot, label in enumerate(policies)
    ]
    return {"id": str(uuid.uuid4()), "policy_results": seats} | fields


def table(path, games, columns="", cells=lambda key, slot: ""):
    """`games` says by id whether the crew won. p0 and p1 are the imposters."""
    lines = [f"episode_id,slot,policy,role,win{columns}"]
    for key, crew_won in games.items():
        for slot in range(8):
            role, won = ("crew", crew_won) if slot > 1 else ("imposter", not crew_won)
            lines.append(f"{key},{slot},p{slot},{role},{won:d}{cells(key, slot)}")
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(lines))
    return path


def numbered(outcomes):
    return {str(number): outcome == "c" for number, outcome in enumerate(outcomes, 1)}


def rebuilt(lab):
    """The winners after the warehouse is lost, and read again from the lab's own copies."""
    shutil.rmtree(lab.root / ".filmroom/warehouse/parts")
    lab._parts.warehouse._indexes.clear()
    assert "problem" not in {each.state for each in lab.doctor()}
    return winners(lab)


# Episodes with files


@pytest.mark.parametrize("at_once", [True, False])
def test_a_league_game_fetched_twice_counts_once(lab, tmp_path, at_once):
    record = league_record()
    first, second = (write_episode(tmp_path / name, record, results()) for name in "ab")
    (second / "logs/policy_agent_0.log").write_text("only this copy has a log")
    for paths in [(first, second)] if at_once else [(first,), (second,)]:
        assert lab.import_episodes(*paths).skipped == []
    assert column(lab, "SELECT episode_id FROM episodes") == [record["id"]]
    assert (lab.root / ".filmroom/evidence" / record["id"] / "logs/policy_agent_0.log").exists()


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_request_and_its_league_record_are_one_game_under_the_first_id(lab, tmp_path, order):
    record = league_record()
    rows = [record, episode_row(POLICIES, episode_id=record["id"])]
    for place in order:
        lab.import_episodes(write_episode(tmp_path, rows[place], results()))
    assert column(lab, "SELECT episode_id FROM episodes") == [rows[order[0]]["id"]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("how", "expected"),
    [("skip", ["crew"]), ("replace", ["imposter"]), ("keep-both", ["crew", "imposter"])],
)
def test_another_game_under_a_known_id_is_settled_as_asked(lab, tmp_path, how, expected):
    row = episode_row(POLICIES)
    lab.import_episodes(write_episode(tmp_path / "a", row, results()))
    other = write_episode(tmp_path / "b", row, results(winner="imposter"))
    report = lab.import_episodes(other, on_conflict=how)
    assert ["--on-conflict" in each.reason for each in report.skipped] == [True] * (how == "skip")
    assert lab.import_episodes(other, on_conflict=how).imported == 0
    assert winners(lab) == rebuilt(lab) == expected


def test_another_replay_or_seating_is_a_conflict_and_a_longer_replay_is_not(lab, tmp_path, games):
    row = episode_row(POLICIES)
    cut, whole, other = (
        write_episode(tmp_path / name, row, games[0].results, game)
        for name, game in zip("abc", (games[0], games[0], games[1]), strict=True)
    )
    (cut / "replay").write_bytes(gzip.compress(games[0].replay)[:3000])
    reseated = write_episode(
        tmp_path / "d", episode_row(POLICIES[::-1], id=row["id"]), None, games[0]
    )
    assert [lab.import_episodes(folder).imported for folder in (cut, whole, cut)] == [1, 1, 0]
    reasons = [lab.import_episodes(folder).skipped[0].reason for folder in (other, reseated)]
    assert "another replay" in reasons[0] and "p0:v1 in seat 0" in reasons[1]
    assert column(lab, "SELECT replay_status FROM episodes") == ["verified"]


def test_two_games_of_one_id_in_one_import_are_not_mixed(lab, tmp_path):
    row = episode_row(POLICIES)
    for name, winner in (("a", "crew"), ("b", "imposter")):
        write_episode(tmp_path / "in" / name, row, results(winner=winner))
    report = lab.import_episodes(tmp_path / "in")
    assert (report.imported, report.duplicates, len(report.skipped)) == (1, 0, 1)


def test_equal_results_with_no_id_are_not_merged_in_silence(lab, tmp_path):
    for number in range(3):
        (folder := tmp_path / "in" / str(number)).mkdir(parents=True)
        (folder / "results.json").write_text(json.dumps(results()))
    assert "keep-both" in lab.import_episodes(tmp_path / "in").warnings[0]
    lab.import_episodes(tmp_path / "in", on_conflict="keep-both")
    again = lab.import_episodes(tmp_path / "in")
    assert (len(winners(lab)), again.imported, again.warnings) == (3, 0, [])


def test_a_game_that_has_since_failed_is_read_again(lab, tmp_path):
    row = episode_row(POLICIES, status="running")
    lab.import_episodes(write_episode(tmp_path / "a", row))
    lab.import_episodes(write_episode(tmp_path / "b", row | {"status": "failed"}))
    assert column(lab, "SELECT invalid_reason FROM episodes") == ["failed"]


@pytest.mark.slow
def test_a_roster_with_more_episodes_than_folders_does_not_add_up(lab, tmp_path):
    rows = [episode_row([f"mine:v{1 + n % 2}", *POLICIES[1:]]) for n in range(20)]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    folders = [write_episode(tmp_path, row, results()) for row in rows]

    def counts():
        return next(c for c in lab.compare("mine:v1", "mine:v2").checks if c.name == "counts_agree")

    report = lab.import_episodes(*folders[:4], roster=tmp_path / "rows.jsonl")
    assert (report.imported, report.missing, counts().passed) == (4, 16, False)
    assert "20 finished, 4 downloaded" in counts().detail
    assert lab.import_episodes(*folders, roster=tmp_path / "rows.jsonl").missing == 0
    assert counts().passed


@pytest.mark.slow
def test_a_build_that_is_only_a_tag_is_checked_and_matches_its_version(lab, tmp_path):
    def add(version, **fields):
        record = league_record([f"mine:v{version}", *POLICIES[1:]], **fields)
        lab.import_episodes(write_episode(tmp_path, record, results()))

    add(1, tags={"coworld_id": "cow_a"})
    add(2, tags={"coworld_id": "cow_b"})
    add(3, coworld_id="cow_a", coworld_version="0.4.1")
    assert lab.compare("mine:v1", "mine:v2").decision.verdict == "rerun"
    assert lab.compare("mine:v1", "mine:v3").decision.verdict == "continue"
    assert [group.game_version for group in lab.survey().groups] == ["0.4.1", "cow_b"]


@pytest.mark.slow
def test_a_log_that_inflates_hugely_takes_no_room(lab, tmp_path):
    folder = write_episode(tmp_path, episode_row(POLICIES), results())
    piece = gzip.compress(b"x" * (2**25 - 1) + b"\n")
    (folder / "logs/policy_agent_0.log.gz").write_bytes(piece * 9)
    line = b'{"kind": "trace", "tick": 5, "name": "seen"}\n'
    long = gzip.compress((b"x" * 1023 + b"\n") * 40_000 + line)
    (folder / "logs/policy_agent_1.log.gz").write_bytes(long)
    [warning] = lab.import_episodes(folder).warnings
    assert "policy_agent_0.log was left out" in warning
    assert sum(path.stat().st_size for path in lab.root.rglob("*.log")) < 2**20
    assert column(lab, "SELECT event FROM trace_events WHERE slot = 1") == ["seen"]


def test_malformed_trace_lines_are_counted(lab, tmp_path):
    folder = write_episode(tmp_path, episode_row(POLICIES), results())
    good = '{"kind": "trace", "tick": 5, "name": "seen"}'
    (folder / "logs/policy_agent_2.log").write_text(
        "\n".join([good, good[:20], "hello", good[:-1]])
    )
    [warning] = lab.import_episodes(folder).warnings
    assert "The trace of seat 2 has 2 malformed lines" in warning


# Seat tables


def test_two_runs_numbered_from_one_both_count_in_full(lab, tmp_path):
    monday = table(tmp_path / "monday.csv", numbered("ccccicccci"))
    tuesday = table(tmp_path / "tuesday.csv", numbered("cicccicccc"))
    [warning] = lab.import_episodes(monday, tuesday).warnings
    assert "taken for another run" in warning
    assert lab.import_episodes(tuesday, monday).imported == 0
    assert winners(lab).count("crew") == 16 and len(winners(lab)) == 20
    assert winners(lab) == rebuilt(lab)


def test_a_table_that_has_grown_adds_only_its_new_games(lab, tmp_path):
    lab.import_episodes(table(tmp_path / "seats.csv", numbered("ci" * 15)))
    report = lab.import_episodes(table(tmp_path / "seats.csv", numbered("ci" * 15 + "cc")))
    assert (report.imported, report.duplicates, report.warnings) == (2, 30, [])


def test_two_short_runs_that_agree_by_chance_can_be_kept_apart(lab, tmp_path):
    paths = [table(tmp_path / day / "seats.csv", numbered("cci")) for day in ("mon", "tue")]
    assert "keep-both" in lab.import_episodes(*paths).warnings[0]
    lab.import_episodes(paths[1], on_conflict="keep-both")
    assert lab.import_episodes(*paths).imported == 0
    assert len(rebuilt(lab)) == 6


@pytest.mark.parametrize("pairs", [2, 30])
def test_a_corrected_table_is_reported_and_replaces_when_asked(lab, tmp_path, pairs):
    lab.import_episodes(table(tmp_path / "old.csv", numbered("ci" * pairs + "c")))
    corrected = table(tmp_path / "new.csv", numbered("ci" * pairs + "i"))
    report = lab.import_episodes(corrected)
    assert "--on-conflict replace" in str([report.warnings, report.skipped])
    lab.import_episodes(corrected, on_conflict="replace")
    assert (
        sorted(winners(lab))
        == sorted(rebuilt(lab))
        == ["crew"] * pairs + ["imposter"] * (pairs + 1)
    )


def test_two_runs_in_one_file_need_a_batch_column(lab, tmp_path):
    runs = [
        table(tmp_path / f"{n}.csv", numbered(run), ",batch_id", lambda key, slot, n=n: f",run{n}")
        for n, run in enumerate(("cci", "cii"))
    ]
    both = "\n".join(path.read_text() for path in runs)
    (tmp_path / "bare.csv").write_text(both.replace("run1", "run0"))
    (tmp_path / "both.csv").write_text(both)
    assert "several runs" in lab.import_episodes(tmp_path / "bare.csv").skipped[0].reason
    assert lab.import_episodes(tmp_path / "both.csv").imported == 6
    assert lab.import_episodes(*runs).imported == 0


@pytest.mark.slow
@settings(max_examples=8, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sets(st.integers(0, 5), min_size=1), min_size=2, max_size=3))
def test_overlapping_exports_of_league_games_give_each_game_once(
    open_lab, tmp_path_factory, exports
):
    folder = tmp_path_factory.mktemp("exports")
    lab = open_lab(folder / "lab")
    for place, export in enumerate(exports):
        ids = {str(uuid.UUID(int=n + 0xABC)): n % 2 == 0 for n in export}
        games = {key.upper() if place % 2 else key: won for key, won in ids.items()}
        assert lab.import_episodes(table(folder / f"{place}.csv", games)).skipped == []
    assert winners(lab) == ["imposter" if n % 2 else "crew" for n in sorted(set().union(*exports))]


def test_a_table_and_a_folder_must_agree_on_a_game(lab, tmp_path):
    rows = [episode_row(POLICIES) for _ in range(2)]
    folders = [write_episode(tmp_path, row, results((0, 1))) for row in rows]
    lab.import_episodes(folders[0])
    report = lab.import_episodes(table(tmp_path / "t.csv", {row["id"]: False for row in rows}))
    assert (report.imported, "own files" in report.skipped[0].reason) == (1, True)
    assert "other winners" in lab.import_episodes(folders[1]).skipped[0].reason


@pytest.mark.parametrize(
    ("versions", "labels"),
    [
        (("80", "81"), ["p2:v80", "p2:v81"]),
        ((ONE, TWO), ["p2:1e2feb89", "p2:e4b06ce6"]),
        (("2026-07-01", "2026-07-02"), ["p2:2026-07-01", "p2:2026-07-02"]),
        ((ONE, ONE), ["p2", "p2"]),
        (("abc123", ""), ["p2:abc123", "p2"]),
        ((ONE, ONE[:-1] + "0"), [f"p2:{ONE}", f"p2:{ONE[:-1]}0"]),
    ],
)
def test_a_version_column_keeps_versions_apart(lab, tmp_path, versions, labels):
    def cells(key, slot):
        return f",{versions[int(key) - 1] if slot == 2 else ''}"

    lab.import_episodes(table(tmp_path / "t.csv", numbered("ci"), ",Policy Version", cells))
    assert column(lab, "SELECT policy FROM seats WHERE slot = 2 ORDER BY episode_id") == labels


def test_a_second_version_in_a_later_table_is_kept_apart_too(lab, tmp_path):
    for key, version in (("a", ONE), ("b", TWO), ("c", ONE)):

        def cells(key, slot, version=version):
            return f",{version if slot == 2 else ''}"

        lab.import_episodes(table(tmp_path / f"{key}.csv", {key: True}, ",policy_version", cells))
    found = column(lab, "SELECT policy FROM seats WHERE slot = 2 ORDER BY episode_id")
    assert found == ["p2", "p2:e4b06ce6", "p2"]


@pytest.mark.slow
@pytest.mark.parametrize("files_first", [True, False])
def test_other_columns_become_metrics_even_of_games_with_files(lab, tmp_path, files_first):
    row = episode_row(POLICIES)
    folder = write_episode(tmp_path, row, results((0, 1)))
    columns, cells = ",Votes Skipped,meetings_called,owner", lambda key, slot: f",{slot},1,me"
    path = table(tmp_path / "t.csv", {row["id"]: True}, columns, cells)
    notes = [
        n
        for p in ((folder, path) if files_first else (path, folder))
        for n in lab.import_episodes(p).notes
    ]
    assert "votes_skipped, meetings_called" in notes[0] and "owner is no metric" in notes[1]
    for _ in range(2):
        found = lab.survey(policies=["p5"], metrics=["votes_skipped", "table_meetings_called"])
        assert [reading.value for reading in found.metrics] == [5, 1]
        lab.doctor(rebuild=True)


@pytest.mark.slow
def test_the_league_tables_show_that_crewborg_skips(lab, shared):
    ranking = shared / "league-data/ranking"
    report = lab.import_episodes(ranking / "episode_players.parquet", ranking / "seat_features.csv")
    assert (report.imported, report.skipped) == (1500, [])
    patterns = lab.patterns("crewborg").patterns
    top = patterns[0]
    assert (top.metric, top.role, top.is_lever) == ("votes_skip", "crew", True)
    assert (top.ours.value, top.theirs.value) == pytest.approx((1.760, 0.863), abs=0.001)
    assert [p.is_lever for p in patterns if p.metric == "all_tasks_rate"] == [False, False]
    assert not any(p.is_lever for p in patterns if p.contrast == "wins")


def test_a_cumulative_table_spans_the_tables_before_it(lab, tmp_path):
    games = list(numbered("cci" * 20 + "c").items())
    parts = {"a": games[:30], "b": games[30:60], "all": games}
    paths = [table(tmp_path / f"{name}.csv", dict(part)) for name, part in parts.items()]
    assert [lab.import_episodes(path).imported for path in paths] == [30, 30, 1]
    assert len(rebuilt(lab)) == 61


@pytest.mark.parametrize(
    ("change", "total"),
    [
        (lambda text: re.sub(r"(?m)^(\d+),", r"\1.0,", text), 30),
        (lambda text: re.sub(r"(?m)^\d+,[4-7],.*\n?", "", text), 30),
        (
            lambda text: (
                re.sub(r"(?m)^\d+,[4-7],.*\n?", "", text).replace(",p", ",q").replace("qo", "po")
            ),
            60,
        ),
        (lambda text: text.replace("short", "long"), 60),
        (lambda text: text.replace("p2", "p2:bold"), 60),
    ],
    ids=[
        "ids as decimals",
        "some seats",
        "fewer, other players",
        "another variant",
        "another policy",
    ],
)
def test_equal_numbers_and_winners_are_one_game_only_if_the_rest_agrees(
    lab, tmp_path, change, total
):
    first = table(tmp_path / "a.csv", numbered("ci" * 15), ",variant", lambda *_: ",short")
    (tmp_path / "b.csv").write_text(change(first.read_text()))
    assert lab.import_episodes(first, tmp_path / "b.csv").skipped == []
    assert len(winners(lab)) == total


def test_a_run_with_more_columns_is_not_taken_for_a_copy(lab, tmp_path):
    lab.import_episodes(table(tmp_path / "a.csv", numbered("ci" * 20)))
    second = table(tmp_path / "b.csv", numbered("ccii" * 10), ",tasks", lambda key, slot: f",{key}")
    assert lab.import_episodes(second).imported == 40


def test_every_id_of_a_game_leads_to_it(lab, tmp_path):
    request = episode_row(POLICIES, episode_id=ONE)
    (folder := tmp_path / ONE).mkdir()
    (folder / "results.json").write_text(json.dumps(results((0, 1))))
    (tmp_path / "rows.json").write_text(json.dumps([request]))
    report = lab.import_episodes(folder, roster=tmp_path / "rows.json")
    assert (report.missing, report.unseated) == (0, 0)
    both = table(
        tmp_path / "t.csv", {"17": True}, ",episode_request_id", lambda *_: f",{request['id']}"
    )
    lab.import_episodes(write_episode(tmp_path, request, results((0, 1))))
    lab.import_episodes(table(tmp_path / "u.csv", {ONE: True}))
    lab.import_episodes(both)
    assert column(lab, "SELECT episode_id FROM episodes") == [ONE]


def test_a_row_that_links_two_stored_episodes_says_how_to_join_them(lab, tmp_path):
    record, request = league_record(), episode_row(POLICIES)
    lab.import_episodes(*(write_episode(tmp_path, row, results()) for row in (record, request)))
    link = write_episode(tmp_path / "later", request | {"episode_id": record["id"]}, results())
    assert "are one game" in lab.import_episodes(link).warnings[0]
    lab.import_episodes(link, on_conflict="replace")
    assert rebuilt(lab) == ["crew"]


def test_the_labs_own_export_adds_nothing(lab, tmp_path, games):
    (tmp_path / "game.bitreplay").write_bytes(games[0].replay)
    lab.import_episodes(tmp_path / "game.bitreplay")
    seats = lab.sql("SELECT episode_id, slot, policy, role, win FROM seats").to_pylist()
    (tmp_path / "seats.json").write_text(json.dumps(seats))
    assert lab.import_episodes(tmp_path / "seats.json").duplicates == 1


def test_a_roster_with_a_scripts_own_ids_seats_each_game_from_its_row(lab, tmp_path):
    rows = [episode_row([f"mine:v{n + 1}", *POLICIES[1:]], id=n) for n in range(3)]
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    folders = [write_episode(tmp_path, {"id": str(n)}, results()) for n in range(3)]
    lab.import_episodes(*folders, roster=tmp_path / "rows.json")
    seated = column(lab, "SELECT policy FROM seats WHERE slot = 0 ORDER BY policy")
    assert seated == ["mine:v1", "mine:v2", "mine:v3"]
