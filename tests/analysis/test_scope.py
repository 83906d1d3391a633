"""Games of different sources, builds and configs are reported apart, and can be picked."""

import random

import pytest

from filmroom import InputError
from tests.support import PRIME, episode_row, results, write_episode
from tests.warehouse.test_identity import numbered, table

pytestmark = pytest.mark.slow

OTHERS = [f"p{slot}:v1" for slot in range(1, 8)]


@pytest.fixture(scope="module")
def mixed(open_lab, tmp_path_factory):
    """mine:v2 always wins in July's config and never in August's, and mine:v1 wins half of both."""
    folder = tmp_path_factory.mktemp("mixed")
    for month, games, tasks in ((7, 60, 8), (8, 40, 4)):
        for number in range(games):
            version = 1 + number % 2
            won = number % 4 == 0 if version == 1 else month == 7
            row = episode_row(
                [f"mine:v{version}", *OTHERS],
                experience_request_id=f"xreq_{month}00",
                created_at=f"2026-0{month}-01T10:00:00Z",
                # A game whose config is unknown belongs with the rest of its batch.
                game_config=PRIME | {"tasksPerPlayer": tasks} if number > 1 else None,
            )
            write_episode(folder / "in", row, results(winner="crew" if won else "imposter"))
    lab = open_lab(folder / "lab")
    lab.import_episodes(folder / "in")
    return lab


def rates(survey):
    return [(row.seats, row.win_rate) for row in survey.rows]


def test_each_group_has_its_own_rows_unless_they_are_pooled(mixed):
    assert rates(mixed.survey(policies=["mine:v2"])) == [(30, 1), (20, 0)]
    assert rates(pooled := mixed.survey(policies=["mine:v2"], pool=True)) == [(50, 0.6)]
    assert "2 game configs" in pooled.warnings[0]


@pytest.mark.parametrize(
    "scope",
    [
        {"batch": "xreq_800"},
        {"batch": ["8"]},
        {"since": "2026-07-15"},
        {"where": "config ->> 'tasksPerPlayer' = '4' OR batch_id LIKE '%800' -- August"},
        {"source": "Downloaded", "since": "2026-08-01T09:00"},
    ],
)
def test_a_scope_picks_its_episodes(mixed, scope):
    assert rates(mixed.survey(policies=["mine:v2"], **scope)) == [(20, 0)]


@pytest.mark.parametrize(
    ("scope", "cause"),
    [
        ({"batch": "xreq_9"}, "No episode is in the batch"),
        ({"source": "locl"}, "Did you mean local"),
        ({"source": "table"}, "None of the 100 episodes matches"),
        ({"since": "last week"}, "a date such as"),
        ({"where": "wimner = 'crew'"}, "wimner"),
    ],
)
def test_a_scope_that_is_wrong_or_empty_says_why(mixed, scope, cause):
    with pytest.raises(InputError, match=cause):
        mixed.survey(**scope)


def test_a_comparison_is_made_in_each_group(mixed):
    found = mixed.compare("mine:v1", "mine:v2")
    assert [f.decision.estimate for f in (found, *found.other_groups)] == [0.5, -0.5]
    assert found.to_json()["other_groups"][0]["estimate"] == -0.5
    assert mixed.compare("mine:v1", "mine:v2", pool=True).decision.verdict == "rerun"


@pytest.mark.parametrize(
    "command",
    [["survey"], ["patterns", "mine"], ["compare", "mine:v1", "mine:v2"], ["audit"], ["report"]],
)
def test_every_study_command_takes_a_scope(mixed, cli, command):
    scope = ["--batch", "xreq_700", "--source", "downloaded", "--where", "valid", "--since"]
    assert cli(*command, *scope, "2026-01-01", "--lab", mixed.root).code == 0
    assert "None of the 100" in cli(*command, *scope, "1d", "--lab", mixed.root).err


def test_the_report_shows_each_group_by_itself(mixed):
    page = mixed.report().read_text()
    assert all(f"<h3>{group.name} " in page for group in mixed.survey().groups)


def test_unrelated_games_leave_a_league_rating_alone(lab, shared, tmp_path):
    def rating():
        return [r.skill for r in lab.survey(policies=["crewborg"]).ratings if r.role == "crew"]

    lab.import_episodes(shared / "league-data/ranking/episode_players.parquet")
    before = rating()
    lab.run_eval(episodes=15, seed=1)
    lab.import_episodes(table(tmp_path / "other.csv", numbered("cccci" * 3)))
    assert rating() == before == [pytest.approx(0.09, abs=0.005)]


def test_ratings_among_hundreds_of_versions_find_the_strong_one(lab, tmp_path):
    rng, lines = random.Random(0), ["episode_id,slot,policy,role,win"]
    for game in range(1000):
        seated = [rng.choice(["ace", "dud"]), *rng.sample(range(300), 7)]
        crew_won = rng.random() < (0.7 if seated[0] == "ace" else 0.3)
        for slot, name in enumerate(seated):
            role, won = ("crew", crew_won) if slot < 6 else ("imposter", not crew_won)
            lines.append(f"{game},{slot},{name},{role},{won:d}")
    (tmp_path / "t.csv").write_text("\n".join(lines))
    lab.import_episodes(tmp_path / "t.csv")
    found = lab.survey()
    ace, dud = (next(r for r in found.ratings if r.policy == name) for name in ("ace", "dud"))
    assert ace.skill - dud.skill > 1 and ace.low < ace.skill < ace.high
    assert len(repr(found)) < 3000 and found._repr_html_().count("<tr>") == 21


def test_results_show_strangers_names_as_text(lab, tmp_path):
    row = episode_row(["<b>mine</b>\x1b:v1", *OTHERS])
    lab.import_episodes(write_episode(tmp_path, row, results()))
    found = lab.survey()
    assert "&lt;b&gt;mine" in found._repr_html_() and "\x1b" not in repr(found)
