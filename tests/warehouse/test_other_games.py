"""Other games' results, and other forms of a file, are read as they are."""

import json

import pytest

from filmroom import Lab
from filmroom.plugin.generic.outcome import of_results
from tests.support import episode_row, results, write_episode

TEAMS = ["red", "blue"] * 2


@pytest.fixture
def lab_of(open_lab, tmp_path):
    def make(name="ctf", results_keys=()):
        game = {
            "name": name,
            "runnable": {"run": ["/bin/game"]},
            "results_schema": {"properties": dict.fromkeys(results_keys, True)},
        }
        config = {"players": [{"name": f"P{slot}"} for slot in range(8 if results_keys else 4)]}
        manifest = {"game": game, "variants": [{"id": "default", "game_config": config}]}
        (tmp_path / "manifest.json").write_text(json.dumps(manifest))
        Lab.init(tmp_path / name, manifest=tmp_path / "manifest.json").close()
        return open_lab(tmp_path / name)

    return make


def team_game(folder, winner, mine="red", **fields):
    wins = [team == winner for team in TEAMS]
    filed = {"scores": [1 if won else -1 for won in wins], "win": wins, "team": TEAMS}
    row = episode_row(["mine:v1" if team == mine else "rival:v1" for team in TEAMS], **fields)
    return write_episode(folder, row, filed)


def test_a_team_game_goes_by_its_own_win_and_team(lab_of, tmp_path):
    lab = lab_of()
    for number in range(12):
        mine, other = TEAMS[number % 2], TEAMS[1 - number % 2]
        team_game(tmp_path / "in", mine if number < 8 else other if number < 10 else None, mine)
    lab.import_episodes(tmp_path / "in")
    found = lab.survey(policies=["mine"])
    assert (found.policies[0].win_rate, found.episodes.drawn) == (pytest.approx(8 / 12), 2)
    assert {row.role for row in found.rows} == {"red", "blue"}
    checks = {check.name: check for check in lab.compare("rival", "mine").checks}
    assert "10 had a winner, 2 were draws" in checks["outcomes_add_up"].detail
    assert checks["role_balance"].passed


def test_a_sample_that_nobody_wins_draws_a_warning_everywhere(lab_of, tmp_path):
    lab = lab_of()
    lab.import_episodes(*(team_game(tmp_path, None) for _ in range(3)))
    failed = [
        check.detail for check in lab.compare("rival", "mine").checks if check.passed is False
    ]
    for texts in (lab.survey().warnings, lab.patterns("mine").warnings, failed):
        assert any("Nobody won" in text for text in texts)


@pytest.mark.parametrize(
    ("filed", "fields"),
    [
        ({"scores": [None, 1]}, {}),
        ({"scores": [None, None]}, {"status": "failed", "failed_policy_index": 0}),
        ({"scores": []}, {"status": "failed", "failed_policy_index": "0"}),
    ],
)
def test_a_game_with_no_score_is_a_failure_of_its_seat(lab_of, tmp_path, filed, fields):
    lab, policies = lab_of(), ["mine:v1", "rival:v1"]
    write_episode(tmp_path / "in", episode_row(policies), {"scores": [1, 0]})
    write_episode(tmp_path / "in", episode_row(policies, **fields), filed)
    assert lab.import_episodes(tmp_path / "in").skipped == []
    found = lab.survey()
    assert found.episodes.invalid == {"failed": 1}
    assert [(r.failures, r.win_rate_with_failures) for r in found.reliability] == [(1, 0.5), (0, 0)]


def test_a_manifest_of_crewrift_under_another_name_makes_a_crewrift_lab(lab_of, tmp_path):
    lab = lab_of("crewrift_prime", results())
    folder = write_episode(tmp_path, episode_row([f"p{n}:v1" for n in range(8)]), results())
    lab.import_episodes(folder)
    assert {row.role: row.wins for row in lab.survey().field} == {"crew": 6, "imposter": 0}


def test_another_games_episode_is_not_booked_as_broken_crewrift(lab, tmp_path):
    report = lab.import_episodes(team_game(tmp_path, "red"))
    assert (report.imported, "--manifest" in report.skipped[0].reason) == (0, True)


def test_a_row_that_names_another_game_draws_a_warning(lab_of, tmp_path):
    [warning] = lab_of().import_episodes(team_game(tmp_path, "red", coworld_name="darts")).warnings
    assert "a game of darts" in warning


def test_a_table_needs_no_roles_in_a_game_without_them(lab_of, tmp_path):
    (tmp_path / "t.csv").write_text(
        "episode_id,slot,policy,score\n0,0,a,3\n0,1,b,1\n1,0,a,\n1,1,b,1"
    )
    lab = lab_of()
    assert lab.import_episodes(tmp_path / "t.csv").imported == 2
    seats = lab.sql("SELECT win, failure FROM seats WHERE policy = 'a' ORDER BY episode_id")
    assert [tuple(seat.values()) for seat in seats.to_pylist()] == [(True, None), (None, "crash")]


@pytest.mark.parametrize("pattern", ["*", "results.json", "*.json"])
def test_an_episodes_files_by_name_are_the_episode(lab, tmp_path, games, pattern):
    folder = write_episode(tmp_path, episode_row([f"p{n}:v1" for n in range(8)]), played=games[0])
    (folder / "notes.txt").write_text("mine")
    report = lab.import_episodes(*folder.glob(pattern))
    assert (report.imported, report.skipped, report.unseated) == (1, [], 0)
    assert lab.import_episodes(folder).imported == 0


RECORDS = [
    {"episode_id": 7, "slot": 0, "policy_name": "zoë", "role": "crew", "win": True, "chats": 2.0},
    {
        "episode_id": 7,
        "slot": 1,
        "policy_name": "b",
        "role": "imposter",
        "win": False,
        "chats": None,
    },
]
COLUMNS = {key: [record[key] for record in RECORDS] for key in RECORDS[0]}
FORMS = {
    "records": json.dumps(RECORDS, indent=1),
    "lines": "\n".join(map(json.dumps, RECORDS)),
    "under a key": json.dumps({"about": "July", "seats": RECORDS}),
    "lists": json.dumps(COLUMNS),
    "by index": json.dumps({key: dict(enumerate(values)) for key, values in COLUMNS.items()}),
    "split": json.dumps({"columns": [*COLUMNS], "data": [[*r.values()] for r in RECORDS]}),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_seat_table_may_be_json(lab, tmp_path, form):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/features.json").write_text(FORMS[form], encoding="utf-16")
    (tmp_path / "in/notes.json").write_text('{"episode": 1, "slot": 2, "policy": "none"}')
    report = lab.import_episodes(tmp_path / "in")
    assert (report.imported, report.skipped) == (1, [])
    [reading] = lab.survey(policies=["zoë"], metrics=["chats"]).metrics
    assert reading.value == 2


@pytest.mark.parametrize(
    ("stated", "wins"),
    [
        (
            {"roles": [*"abab"], "team": ["red", "red", "blue", "blue"], "winner": "Red"},
            [1, 1, 0, 0],
        ),
        ({"team": [0, 0, 1, 1], "winner": 0}, [1, 1, 0, 0]),
        ({"winner": 0}, [1, 0, 0, 0]),
        ({"winners": [0, 3]}, [1, 0, 0, 1]),
        ({"winner": "draw"}, [0, 0, 0, 0]),
        ({"Win": ["true", "false", "false", "false"]}, [1, 0, 0, 0]),
        ({"winner": "the judges"}, None),
    ],
)
def test_a_stated_winner_outranks_the_top_score(stated, wins):
    account = of_results({"scores": [1, 2, 5, 3]} | stated, [], str)
    assert [seat["win"] for seat in account.seats] == (wins or [0, 0, 1, 0])
    assert len(account.warnings) == (wins is None)


def test_a_lone_seat_beats_nobody():
    assert of_results({"scores": [-7]}, [], str).seats[0]["win"] is False
