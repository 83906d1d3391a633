"""The commands, as a newcomer meets them."""

import shutil
import tomllib

import pytest

from filmroom.loop.experiment.launched import LaunchedEpisodes
from tests.support import GAME

pytestmark = pytest.mark.slow

EXAMPLE = "A follows B, they are alone, B dies within 144 ticks"


@pytest.fixture
def own(planted, open_lab, tmp_path):
    """A copy of the planted lab, to write in."""
    shutil.copytree(planted.root, tmp_path / "lab", ignore=shutil.ignore_patterns("evidence"))
    return open_lab(tmp_path / "lab")


def test_a_pattern_becomes_a_hypothesis_that_registers(cli, own):
    ran = cli("--lab", own.root, "patterns", "starter", "--against", "champion", "--top", 3)
    assert ran.code == 0 and "witnessed_kill_rate as imposter" in ran.out
    assert "a screen, not a league result" in ran.out

    new = ("--lab", own.root, "hypothesis", "new")
    rest = ("--mechanism", "It strikes too soon.", "--knob", "stalk_ticks=300")
    assert cli(*new, "quiet", "--from-pattern", "witnessed_kill_rate", *rest).code == 0
    draft = tomllib.loads((own.root / "hypotheses" / "quiet.toml").read_text())
    assert "starter:v2" in draft["pattern"] and " tick " in draft["pattern"]
    primary = own.register("quiet").primary
    assert (primary.metric, primary.higher_is_better) == ("witnessed_kill_rate", False)
    assert {stratum.role for stratum in primary.strata} == {"imposter"}

    assert cli(*new, "other", "--from-pattern", 1, "--metric", "kill_gap").code == 0
    draft = tomllib.loads((own.root / "hypotheses" / "other.toml").read_text())
    assert draft["prediction"]["metric"] == "kill_gap" and "effect" not in draft["prediction"]
    missing = cli(*new, "third", "--from-pattern", 999)
    assert missing.code == 2 and "has no pattern '999'" in missing.err


def test_a_saved_query_is_a_metric_that_a_registration_freezes(cli, own):
    query = "imposter A follows B, A kills B within 144 ticks"
    saved = cli("sequence", "save", "stalks", query, "--lab", own.root, "--json")
    assert saved.json == {"metric": "stalks", "path": str(own.root / "metrics" / "stalks.sql")}
    change = {"variants": [{"knobs": {"stalk_ticks": 300}}]}
    prediction = {"metric": "stalks", "effect": 0.2, "null": "No more."}
    parts = {"pattern": "p", "mechanism": "m", "change": change, "prediction": prediction}
    own.new_hypothesis("stalk", parts)
    registration = own.register("stalk")

    path = own.root / "metrics" / "stalks.sql"
    path.write_text(path.read_text().replace("A kills B within 144 ticks", "A vents"))
    assert own.edits_since_registration("stalk") == ["metrics/stalks.sql"]
    with own._parts.warehouse.open() as tables:
        frozen = LaunchedEpisodes(registration, GAME).metrics["stalks"].values(tables)
    assert sum(matches for matches, _ in frozen.values()) == own.sequence(query).total > 0


def test_every_question_has_a_text_and_a_json_answer(cli, planted):
    def ask(*arguments):
        text = cli("--lab", planted.root, "sequence", *arguments)
        assert text.code == 0
        return text.out, cli("--lab", planted.root, "sequence", *arguments, "--json").json

    text, found = ask("find", EXAMPLE, "--limit", 2)
    match = found["matches"][1]
    assert found["total"] > 2 and f"{match['episode_id']}  {match['tick']}, " in text

    slots = match["players"].values()
    text, lag = ask("lag", match["episode_id"], *slots, "--from", match["tick"] - 48)
    assert f"{lag['distance']:.0f} px" in text

    text, windows = ask("windows", "--policy", "starter:v1", "--episodes", 30, "--step", 100)
    assert windows["episodes"] <= 30 and f"{windows['events']} of" in text

    text, flow = ask("flow", "--role", "crew", "--edge", 300)
    assert flow["periods"][0]["passages"][0]["origin"] == "Bridge" and "300 to the end" in text

    text, intercepts = ask("intercepts", "--episodes", 30)
    assert sum(kind["share"] for kind in intercepts["approaches"]) == pytest.approx(1)
    assert intercepts["approaches"][0]["approach"] in text

    text, phrases = ask("phrases")
    assert all(phrase["phrase"] in text for phrase in phrases)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("patterns", "startr:v2"), "Did you mean starter:v"),
        (("patterns", "starter:v1", "--against", "starter:v1"), "with itself"),
        (("patterns", "starter", "--role", "crew"), "no valid episode as crew"),
        (("sequence", "find", "A eats B"), "sequence phrases"),
        (("sequence", "save", "kills", "A vents"), "already a metric"),
        (("sequence", "save", "../up", "A vents"), "cannot name a metric"),
        (("sequence", "save", "bad", "A flies"), "Step 1"),
        (("sequence", "save", "bad", "A kills B in Atlantis"), "No episode has a room"),
        (("sequence", "flow", "--edge", 5, "--edge", 5), "rising"),
        (("sequence", "intercepts", "--ticks", 0), "from 6 to 600"),
        (("sequence", "lag", "nowhere", 0, 1), "no episode 'nowhere'"),
    ],
)
def test_bad_input_gets_one_line(cli, planted, arguments, complaint):
    ran = cli("--lab", planted.root, *arguments)
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert complaint in ran.err


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (("patterns",), "play some episodes"),
        (("sequence", "find", EXAMPLE), "filmroom eval run"),
        (("hypothesis", "new", "idea", "--from-pattern", 1), "filmroom patterns"),
    ],
)
def test_an_empty_lab_says_what_to_do(cli, lab, arguments, remedy):
    ran = cli("--lab", lab.root, *arguments)
    assert ran.code == 2 and remedy in ran.err
