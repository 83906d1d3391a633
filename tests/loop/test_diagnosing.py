"""How a campaign makes a diagnosis, and what its proposers do with one."""

from collections import Counter

import pytest

from filmroom._util import files
from filmroom.loop.diagnosing import current_diagnosis
from filmroom.loop.record.diagnoses import FacultyDiagnosis, FacultyRow
from tests.loop.conftest import POLICY, stealthy, tried

pytestmark = pytest.mark.slow

WITH_FACULTIES = POLICY.replace('role="imposter")', 'role="imposter", faculty="play")') + (
    '    charm = Knob(0, "How well it lies", low=0, high=9, role="imposter", faculty="talk")\n'
)


def diagnosed(lab, policy):
    """Saves a diagnosis in which only the imposter's play is worth anything."""
    rows = [FacultyRow("imposter", "play", "sleuth:v1", 0.4, 0.3, 0.5, 200, 0.1)]
    rows += [
        FacultyRow(role, faculty, "sleuth:v1", 0, -0.1, 0.1, 200, 0)
        for role, faculty in [("imposter", "talk"), ("crew", "play")]
    ]
    lab._parts.diagnoses.add(FacultyDiagnosis(policy, 2000, 1, rows, []))


def test_the_knob_search_spends_where_the_points_are(casino):
    made = casino(budget={"baseline": 20, "screen": 240})
    files.write_atomically(made.lab.root / "policies/dial.py", WITH_FACULTIES)
    made.chance = stealthy
    diagnosed(made.lab, made.lab.add_policy("policies/dial.py").label)
    [turn] = made.lab.optimize(iterations=1, seed=1).iterations
    screens = [study for study in made.lab._parts.record.studies() if study.heats]
    roles = sum((Counter({study.role: study.episodes}) for study in screens), Counter())
    assert roles["imposter"] > 1.5 * roles["crew"]
    assert not any("charm" in setting for study in screens for setting in study.heats[0])
    assert (turn.promoted, "stealth" in turn.change) == (True, True)
    assert "sleuth:v1's play" in made.lab.hypotheses()[0].registration.hypothesis.pattern


def test_a_promotion_outdates_the_diagnosis_of_its_role_only(casino):
    made = casino()
    made.chance = stealthy
    diagnosed(made.lab, "dial:v1")
    tried(made.lab, variants=[{"stealth": 9}], role="imposter")
    made.lab.promote("h")
    context = made.lab._parts.context
    found = current_diagnosis(context, context.record.campaigns()[-1])
    assert [(row.role, row.faculty) for row in found.rows] == [("crew", "play")]


def test_optimize_pays_for_its_diagnosis_and_briefs_an_agent_with_it(open_lab, lab, no_report):
    settings = (lab.root / "filmroom.toml").read_text()
    proposer = '[proposer]\ncommand = "tee {lab}/seen.md"\n'
    (lab.root / "filmroom.toml").write_text(f"{settings}baseline = 8\n{proposer}")
    done = open_lab(lab.root).optimize(iterations=1, budget=2600, seed=1)
    found = lab._parts.diagnoses.newest("starter:v1")
    assert (done.episodes, 250 < found.episodes <= 312) == (8 + found.episodes, True)
    assert all(row.sentence in (lab.root / "seen.md").read_text() for row in found.rows)
