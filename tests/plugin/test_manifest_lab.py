"""A lab for a game of which filmroom knows only the manifest."""

import json
import random
import shutil
import sys

import pytest

from filmroom import InputError, Lab
from filmroom.games.generic import Manifest
from filmroom.lab import parts
from filmroom.plugin.options import GameOptions
from filmroom.wire.jobs import EpisodeOutcome, EpisodePlan
from tests.plugin.support import DARTS, MANIFEST
from tests.support import episode_row, write_episode

QUICK_HOUSE = 'players.regular = "bash player.sh"'
THROWER = """
command = "bash player.sh"
files = ["player.sh"]
knobs.skill = { default = -5.0, low = -5.0, high = 20.0 }
"""


@pytest.fixture
def darts_lab(open_lab, tmp_path):
    """Makes a lab from the manifest, with lines added under [process]. It may lose its seed."""
    labs = []

    def made(process="", seeded=True, budget=None):
        shutil.copytree(DARTS, tmp_path / "the game")
        manifest = json.loads(MANIFEST.read_text())
        if not seeded:
            del manifest["game"]["config_schema"]["properties"]["seed"]
        (tmp_path / "the game/manifest.json").write_text(json.dumps(manifest))
        Lab.init(tmp_path / "lab", manifest=tmp_path / "the game/manifest.json").close()
        settings = tmp_path / "lab/filmroom.toml"
        text = settings.read_text().replace("[process]\n", f"[process]\n{process}\n", 1)
        settings.write_text(
            f"{text.partition('[budget]')[0]}[budget]\n{budget}" if budget else text
        )
        shutil.copy(DARTS / "player.sh", tmp_path / "lab/policies")
        labs.append(open_lab(tmp_path / "lab"))
        return labs[0]

    yield made
    for lab in labs:
        lab._parts.cleanup.close()


def rows(lab, query):
    return [tuple(row.values()) for row in lab.sql(query).to_pylist()]


def imported(lab, tmp_path, *results, **files):
    """Imports an episode for each results file, between the policies a, b and so on."""
    for each in results:
        seats = [f"{name}:v1" for name in "abcd"[: len(each["scores"])]]
        folder = write_episode(tmp_path / "downloads", episode_row(seats), each)
        for name, content in files.items():
            (folder / name).write_text(content)
    return lab.import_episodes(tmp_path / "downloads")


@pytest.mark.slow
def test_optimize_finds_the_skill_and_promotes_it_through_real_processes(darts_lab):
    lab = darts_lab(QUICK_HOUSE, budget="baseline = 4\nscreen = 16\ntest = 46")
    (lab.root / "policies/starter.toml").write_text(THROWER)
    done = lab.optimize(iterations=1, seed=1)
    [turn] = done.iterations
    assert (turn.verdict, turn.promoted) == ("signal", True)
    assert lab.policy("champion").build.knobs["skill"] > 1
    checks = {check.name: check.passed for check in lab.hypotheses()[0].outcome.lead.checks}
    assert checks["activation"] and checks["same_config"] and "distinct_games" not in checks
    assert "starter" in (lab.root / done.report).read_text()
    tested = "FROM seats JOIN episodes USING (episode_id) WHERE subject AND purpose = 'test 1'"
    assert dict(rows(lab, f"SELECT slot, count(*) {tested} GROUP BY 1")) == {0: 20, 1: 20}


@pytest.mark.slow
def test_a_new_lab_plays_as_it_is_and_keeps_events_and_traces(darts_lab):
    lab = darts_lab()
    assert lab.run_eval(episodes=2, seed=1).episodes == 2
    assert rows(lab, "SELECT DISTINCT valid, replay_status FROM episodes") == [(True, "reported")]
    assert rows(lab, "SELECT DISTINCT tick, kind, slot FROM events ORDER BY 3") == [
        (1, "throw", 0),
        (1, "throw", 1),
    ]
    assert rows(lab, "SELECT server_tick, event, data FROM trace_events") == 2 * [
        (1, "knob.skill=1.0", '{"n": 1}')
    ]
    (lab.root / "metrics/throws.sql").write_text(
        "SELECT episode_id, slot, value AS numerator FROM seat_results WHERE name = 'throws'"
    )
    assert {reading.value for reading in lab.survey(metrics=["throws"]).metrics} == {3}


@pytest.mark.slow
def test_a_repeat_is_known_in_spite_of_its_fresh_tokens_and_a_varied_board_is_none(darts_lab):
    lab = darts_lab(f"{QUICK_HOUSE}\nvary.board = {list(range(1000))}", seeded=False)
    for seed in (1, 1, 2):
        lab.run_eval("regular", episodes=1, seed=seed)
    counted = "count(*), count(DISTINCT repeat_digest), count(DISTINCT config_digest)"
    assert rows(lab, f"SELECT {counted} FROM episodes") == [(3, 2, 1)]


class Arithmetic:
    """A runner that works out the scores of darts, since the statistics need many episodes."""

    def __init__(self, noise, replay):
        self.noise, self.replay, self.luck = noise, replay, random.Random(1)

    def run(self, jobs):
        for index, (job, folder) in enumerate(jobs):
            skills = (seat.build.knobs.get("skill", 1) for seat in job.seats)
            scores = [skill + self.noise * self.luck.random() for skill in skills]
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "results.json").write_text(json.dumps({"scores": scores}))
            if self.replay:
                (folder / "replay").write_text(str(scores))
            yield index, EpisodeOutcome(scores=scores)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("process", "noise", "replay", "repeats"),
    [
        ("", 0, True, True),
        ("", 0, False, True),
        ("deterministic = true", 0.1, True, True),  # as when a move comes a tick late
        ("", 0.1, False, False),
        ("deterministic = false", 0, True, False),
    ],
)
def test_repeats_of_a_deterministic_game_are_no_evidence(
    darts_lab, monkeypatch, process, noise, replay, repeats
):
    lab = darts_lab(process, seeded=False)
    monkeypatch.setattr(parts, "open_runner", lambda *_: Arithmetic(noise, replay))
    (lab.root / "policies/thrower.toml").write_text(THROWER)
    weak = lab.add_policy("policies/thrower.toml").label
    claim = {
        "pattern": "It loses.",
        "mechanism": "It throws badly.",
        "change": {"baseline": weak, "variants": [{"knobs": {"skill": 5.0}}]},
        "prediction": {"null": "It wins no more."},
    }
    lab.new_hypothesis("aim", claim)
    lab.register("aim")
    outcome = lab.test("aim")
    finding = outcome.lead
    assert finding.decision.estimate == 1 and outcome.episodes < 100
    assert (outcome.winner is None) == repeats
    if repeats:  # it wins every game that the baseline loses, but there are two: one in each seat
        [check] = [check for check in finding.checks if check.name == "distinct_games"]
        assert not check.passed and "[process.vary]" in check.detail
        assert finding.decision.blocks == lab.compare(weak, finding.candidate).decision.blocks == 2
    if repeats and replay:
        [row] = lab.survey(policies=[finding.candidate]).rows
        assert row.win_rate == 1 and row.low < 0.5


@pytest.mark.slow
def test_a_failed_episode_is_invalid_and_names_its_seat_even_if_the_game_looked_normal(darts_lab):
    lab = darts_lab(QUICK_HOUSE)
    for name, habit in (("crasher", "is killed"), ("absentee", "fails to load")):
        (lab.root / f"policies/{name}.toml").write_text(
            f"command = '{{python}} -S {{game}}/player.py'\nenvironment.HABIT = '{habit}'"
        )
        lab.add_policy(f"policies/{name}.toml")
    plans = [
        EpisodePlan(roster=["regular", name], seed=1, config={"seconds": 1})
        for name in ("crasher", "absentee")
    ]
    platform = lab.local_platform
    batch = platform.submit(plans)
    platform.work([batch.id])
    lab.import_episodes(batch.id)
    columns = "policy, failure, valid, began, error_type, score IS NOT NULL"
    failed = "FROM seats JOIN episodes USING (episode_id) WHERE failure IS NOT NULL ORDER BY 1"
    assert rows(lab, f"SELECT {columns} {failed}") == [
        ("absentee:v1", "no_show", False, False, "player_error", False),
        ("crasher:v1", "crash", False, True, "player_error", True),
    ]


@pytest.mark.parametrize(
    ("results", "winner", "wins"),
    [
        ({"scores": [1, 2.5]}, "seat 1", [False, True]),
        ({"scores": [-3, -3]}, None, [False, False]),
        ({"scores": [5, 5, 2]}, None, [False, False, False]),
        ({"scores": [1, 0, 1], "roles": ["red", "blue", "red"]}, "red", [True, False, True]),
        ({"scores": [1, 1, 0], "roles": ["red", "blue", "red"]}, None, [False, False, False]),
        ({"scores": [2, 0], "roles": [["spy", "cook"], "cook"]}, "cook+spy", [True, False]),
    ],
)
def test_the_top_score_wins_and_a_tie_is_a_valid_draw(darts_lab, tmp_path, results, winner, wins):
    lab = darts_lab()
    assert imported(lab, tmp_path, results).imported == 1
    assert rows(lab, "SELECT valid, winner FROM episodes") == [(True, winner)]
    assert [win for (win,) in rows(lab, "SELECT win FROM seats ORDER BY slot")] == wins


@pytest.mark.slow
def test_results_alone_give_a_survey_a_comparison_patterns_and_a_report(darts_lab, tmp_path, cli):
    lab = darts_lab()
    games = [{"scores": [n % 4, 0.5], "roles": ["hider", "seeker"]} for n in range(40)]
    bad = [{"scores": [1, "2"]}, {"scores": [1, 2], "roles": ["hider"]}]
    report = imported(lab, tmp_path, *games, *bad, replay="the same few bytes")
    assert (report.imported, len(report.skipped)) == (40, 2)
    found = {(row.policy, row.role): row.win_rate for row in lab.survey().rows}
    assert found == {("a:v1", "hider"): 0.75, ("b:v1", "seeker"): 0.25}
    assert lab.compare("b", "a").decision.estimate == 0.5
    assert "hider" in lab.report().read_text()
    assert cli("patterns", "a", "--lab", lab.root).code == 0
    refused = cli("audit", "--lab", lab.root)
    assert refused.code and "darts" in refused.err


def test_the_games_own_expander_fills_events_and_positions(darts_lab, tmp_path):
    script = "import sys; print(open(sys.argv[1]).read())"
    lab = darts_lab(f"expander = {json.dumps([sys.executable, '-S', '-c', script])}")
    lines = [
        {"tick": 4, "kind": "hit", "agent": 1, "target": 0},
        {"ts": 5, "key": "player_state", "player": 0, "value": {"x": 1.5, "y": 2, "alive": True}},
        {"tick": 10**30, "kind": "too late to be real"},
    ]
    imported(lab, tmp_path, {"scores": [1, 0]}, replay="\n".join(map(json.dumps, lines)))
    assert rows(lab, "SELECT tick, kind, slot, target_slot FROM events") == [(4, "hit", 1, 0)]
    assert rows(lab, "SELECT tick, slot, x, y, alive FROM positions") == [(5, 0, 1.5, 2, True)]
    report = imported(lab, tmp_path, {"scores": [0, 1]}, replay="no events")
    assert report.imported == 1 and "The expander printed no event" in report.warnings[0]


def test_declared_roles_are_each_played(darts_lab):
    lab = darts_lab(f'{QUICK_HOUSE}\nroles = ["First", "Second"]')
    played = lab.run_eval(episodes=4, seed=1)
    assert {(row.role, row.seats) for row in played.results} == {("First", 2), ("Second", 2)}
    with pytest.raises(InputError, match="Did you mean First"):
        lab.compare("regular", "starter", role="frist")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "not valid JSON"),
        ("[]", "not a Coworld manifest"),
        ('{"game": {}}', "game.name"),
        ('{"apiVersion": "v9", "game": {"name": "g"}}', "apiVersion"),
        ('{"game": {"name": "g", "config_schema": {"type": 3}}, "variants": [TWO]}', "A schema in"),
    ],
)
def test_a_wrong_manifest_makes_no_lab(tmp_path, cli, content, cause):
    two = '{"id": "a", "game_config": {"num_agents": 2}}'
    (tmp_path / "m.json").write_text(content.replace("TWO", two))
    ran = cli("init", tmp_path / "lab", "--manifest", tmp_path / "m.json")
    assert ran.code == 2 and cause in ran.err
    assert not (tmp_path / "lab").exists()


def test_a_manifest_with_only_an_image_makes_a_lab_that_says_what_it_lacks(tmp_path, cli):
    game = {"name": "My game: 2.0", "runnable": {"image": "{{IMAGE}}", "run": None}}
    (tmp_path / "m.json").write_text(json.dumps({"game": game}))
    assert cli("init", tmp_path / "lab", "--manifest", tmp_path / "m.json").code == 0
    ran = cli("eval", "run", "--episodes", 2, "--lab", tmp_path / "lab")
    assert ran.code == 2 and "Set `command` under [process]" in ran.err


def test_a_game_that_hosts_its_players_gets_a_starter_with_the_players_file(open_lab, tmp_path):
    shutil.copytree(DARTS, tmp_path / "game")
    manifest = json.loads(MANIFEST.read_text())
    manifest["game"]["player_runtime"] = "game-hosted"
    manifest["player"] = [{"id": "filed", "file": "player.sh"}]
    (tmp_path / "game/manifest.json").write_text(json.dumps(manifest))
    Lab.init(tmp_path / "lab", manifest=tmp_path / "game/manifest.json").close()
    lab = open_lab(tmp_path / "lab")
    assert lab.policy("starter").build == lab.policy("filed").build
    assert lab.run_eval(episodes=1, seed=1).results[0].seats == 1
    lab._parts.cleanup.close()


def test_players_named_in_any_script_stay_apart():
    players = [{"id": name} for name in ("Café bot", "甲", "乙")]
    manifest = Manifest.model_validate({"game": {"name": "g"}, "player": players})
    names = list(GameOptions(manifest=manifest).bundled_players())
    assert len(names) == 3 and names[0] == "Cafe-bot" and all(map(str.isascii, names))
