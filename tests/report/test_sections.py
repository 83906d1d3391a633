"""What the report's sections say, and where their figures lead when they are served."""

import re
import shutil
from dataclasses import replace

import pytest

from filmroom.analysis.readings import Example
from filmroom.errors import InputError
from filmroom.games.crewrift.maps import library
from filmroom.lab.reporting import report_of
from filmroom.loop.record.diagnoses import FacultyDiagnosis, FacultyRow
from filmroom.loop.record.entries import PatternSummary
from filmroom.loop.record.refuted import without_refuted
from filmroom.loop.settings import Budget
from filmroom.report.campaign import why_it_stopped
from filmroom.report.links import NoLinks
from filmroom.report.page import OVERVIEW, SECTIONS
from tests.loop.conftest import casino, skilful  # noqa: F401 (a fixture)
from tests.support import episode_row, results, write_episode


class Noting(NoLinks):
    """Links that keep what they were asked for."""

    def __init__(self):
        self.figures, self.watched = [], []

    def moments(self, figure):
        self.figures.append(figure)
        return f"/moments/{len(self.figures)}"

    def game(self, episode_id, tick=None, slot=None):
        self.watched.append(episode_id)
        return f"/games/{episode_id}?a&b"


def text_of(report, *names):
    html = " ".join(str(section.html) for section in report.sections(names))
    return " ".join(re.sub(r"<[^>]*>", "", html).replace("&#39;", "'").split())


def tried(lab, name, knobs):
    words = {"pattern": "p", "mechanism": "m", "prediction": {"null": "n"}}
    lab.new_hypothesis(name, words | {"change": {"variants": [{"knobs": knobs}]}})
    lab.register(name)
    return lab.test(name)


@pytest.fixture
def platform(casino):  # noqa: F811
    made = casino()
    made.chance = skilful
    return made


def test_every_figure_of_a_served_report_leads_to_its_moments(local_lab):
    report = report_of(local_lab._parts, links=(links := Noting()))
    html = "".join(section.html for section in report.sections())
    assert "<iframe" not in html and "replay-open" not in html
    assert f'href="/games/{links.watched[0]}?a&amp;b"' in html
    assert set(links.watched) <= local_lab._parts.warehouse.entries().keys()
    sorts = {(f.kind, f.against, f.side): f for f in reversed(links.figures)}
    assert {kind for kind, _, _ in sorts} == {"metric", "pattern", "finding", "cell", "habit"}
    found = {sort: report.moments(figure, limit=1) for sort, figure in sorts.items()}
    assert all(each.moments[0].tick is not None for each in found.values())
    [rate] = found["metric", None, None].spreads
    assert f"{rate.value:.1%} of {rate.cases} seats" in text_of(report, "reasons")


def test_a_section_works_out_only_what_it_shows(local_lab):
    def no_model(_):
        raise AssertionError("Only the worst moments need a win model.")

    report = replace(report_of(local_lab._parts, links=Noting()), models=no_model)
    assert [section.name for section in report.sections(OVERVIEW)] == ["reasons", "next"]
    assert set(OVERVIEW) < SECTIONS.keys() and report.context("history") is None


def test_a_lead_about_chat_shows_a_line_and_no_picture_of_walking(local_lab):
    report = report_of(local_lab._parts, links=Noting())
    study = report.context("patterns")["study"]
    [line] = local_lab.moments("chat_lines", policy="starter", limit=1, best_first=True).moments
    talker = Example(line.episode_id, line.tick, line.slot, line.policy, line.value)
    pattern = next(p for p in study.patterns.patterns if p.contrast == "leaders")
    pattern = replace(pattern, metric="chat_lines", examples=(talker,))
    example, clip = study.example(pattern)
    assert clip.what.startswith('It said "') and study.picture(pattern, example) is None
    assert re.search(r"% of [\d,]+ seats, against [\d.]+% of [\d,]+ for", pattern.suggestion)


def test_an_example_of_being_alone_opens_where_it_is_alone(local_lab):
    study = report_of(local_lab._parts).context("patterns")["study"]
    example, clip = study.example(
        next(p for p in study.patterns.patterns if p.metric == "alone_share")
    )
    [nearest] = local_lab.sql(
        f"""
        SELECT min(sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2)) AS pixels
        FROM positions a JOIN positions b USING (episode_id, tick)
        WHERE (episode_id, tick, a.slot) = ('{clip.episode_id}', {clip.tick}, {example.slot})
            AND b.slot != a.slot AND b.alive
        """
    ).to_pylist()
    assert nearest["pixels"] > 64


def test_the_policy_to_explain_can_be_chosen(lab, tmp_path):
    for label in ("mine:v2", "mine:v10", "mine:v9"):
        write_episode(tmp_path / "in", episode_row([label] + ["theirs:v1"] * 7), results())
    spoilt = results()
    spoilt["disconnect_timeout"][0] = 1
    write_episode(tmp_path / "in", episode_row(["broken:v1"] + ["theirs:v1"] * 7), spoilt)
    lab.import_episodes(tmp_path / "in")
    assert "Why theirs:v1 loses" in lab.report().read_text()
    assert "Why mine:v10 loses" in lab.report(policy="mine").read_text()
    assert "Why mine:v2 loses" in lab.report(policy="mine:v2").read_text()
    broken = lab.report(policy="broken").read_text()
    assert "It has no valid game among its 1 seat" in broken and "crashed in 1 of 1" in broken
    assert "What sets" not in broken
    with pytest.raises(InputError, match="Did you mean mine"):
        lab.report(policy="mine:v11")


def test_the_first_reason_is_from_the_nearest_diagnosis(platform):
    def diagnose(policy, role):
        rows = [FacultyRow(role, "vote", "sleuth:v1", 0.12, 0.07, 0.17, 300, 0.09)]
        lab._parts.diagnoses.add(FacultyDiagnosis(policy, 2000, 1, rows, []))

    lab = platform.lab
    tried(lab, "skill", {"skill": 9})
    lab.promote("skill")
    diagnose("dial:v1", "crew")
    said = text_of(report_of(lab._parts, "champion"), *OVERVIEW)
    assert "dial:v1 became dial:v2 with skill from 0 to 9 (How well it plays)" in said
    assert "uses that of its ancestor dial:v1, from before skill" in said
    assert "by how it votes. With sleuth:v1's votes it would win 12 points more as crew" in said
    assert "a later change may have taken some of this gain" in said
    diagnose("dial:v2", "imposter")
    said = text_of(report_of(lab._parts), *OVERVIEW)
    assert "ancestor" not in said and "What to do next Change how it votes as imposter" in said


def test_a_lead_that_the_record_speaks_against_is_dropped(platform):
    def refuted():
        fields = {"metric": "tasks", "role": "crew", "seen": "", "suggestion": "", "examples": []}
        leads = [PatternSummary(direction=d, is_lever=True, **fields) for d in ("up", "down")]
        leads.append(PatternSummary(direction="up", is_lever=False, **fields))
        kept, dropped = without_refuted(record, record.campaigns()[-1], leads)
        assert len(kept) + len(dropped) == 3
        return {each.lead.direction: each.reason for each in dropped}

    lab, record = platform.lab, platform.lab._parts.record
    platform.chance = lambda knobs, role, field: 0.9 if knobs["skill"] == 9 else 0.3
    assert tried(lab, "some", {"skill": 8}).verdict == "no_signal"  # it only does more tasks
    assert re.fullmatch(
        r"some moved tasks as crew from .*, and no gain was found.", refuted()["up"]
    )
    tried(lab, "most", {"skill": 9})
    lab.promote("most")
    assert [*refuted()] == ["down"] and refuted()["down"].endswith("and it was promoted.")
    assert "Already tried, with no gain: skill from 0 to 8" in text_of(
        report_of(lab._parts), "next"
    )
    lab.rollback()
    assert [*refuted()] == ["up"]


def test_it_says_why_the_campaign_stopped(platform, no_report):
    def why(**budget):
        return why_it_stopped(record, record.campaigns()[-1], Budget(**budget))

    lab, record = platform.lab, platform.lab._parts.record
    platform.chance = lambda knobs, role, field: 0.4
    tried(lab, "mine", {"skill": 1})
    assert why() is None
    platform.chance = skilful
    done = lab.optimize(iterations=1)
    assert (
        why(episodes=1).why == "The campaign stopped because it reached the limit of 1 iteration."
    )
    (record.folder / "ending.json").unlink()  # as in a lab of an earlier release
    assert "own limit of iterations" in why().why
    spent = why(episodes=done.episodes + 79)
    assert "its budget was spent" in spent.why and "--budget" in spent.command
    assert why().why in text_of(report_of(lab._parts), "summary")


def test_without_the_map_it_says_so_and_keeps_the_full_report(
    lab, shared, tmp_path, monkeypatch, caplog
):
    [game] = (shared / "crewrift" / "episodes").glob("real-04*")
    lab.import_episodes(shutil.copytree(game, tmp_path / "game"))
    full = lab.report().read_text()
    assert "<iframe" in full and not caplog.text
    monkeypatch.setenv(library.DATA_VARIABLE, str(tmp_path))
    for _ in range(2):
        page = lab.report().read_text()
    assert "<iframe" not in page and "lacks clips or maps.</strong> There is no croatoan" in page
    assert "There is no croatoan" in caplog.text and "report-previous.html" in caplog.text
    assert (lab.root / "reports" / "report-previous.html").read_text() == full


@pytest.mark.parametrize(("seats", "is_compared"), [(1, True), (4, False)])
def test_opponents_wins_are_no_field_for_a_policy_that_holds_several_seats(
    casino,  # noqa: F811
    seats,
    is_compared,
):
    lab = casino(eval={"seats": seats}).lab
    lab.run_eval("dial", episodes=60, seed=1)
    text = text_of(report_of(lab._parts), "reasons")
    assert ("in the same games" in text) == is_compared != ("fair comparison" in text)
