"""The report, read in real Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

from filmroom import Lab
from filmroom.analysis.excerpt import Excerpt, latest_episodes
from filmroom.report.charts import Scale
from filmroom.report.page import report_html
from tests.games.crewrift.viewer.staged import HOSTILE, watching, write_staged
from tests.loop.conftest import casino, skilful  # noqa: F401 (a fixture)
from tests.support import episode_row, results, write_episode


def report_of(lab, folder, models=None):
    """A lab's report, written elsewhere, since the shared labs must not change."""
    parts = (
        lab._parts.record,
        lab._parts.warehouse,
        lab._parts.catalog,
        models or lab._parts.win_models,
    )
    (folder / "report.html").write_text(report_html("a lab", *parts), encoding="utf-8")
    return folder / "report.html"


def test_an_empty_lab_says_what_to_do(browser, lab):
    with watching(browser, lab.report().as_uri()) as page:
        expect(page.locator(".card")).to_contain_text("The lab has no episodes")
        expect(page.locator("h2")).to_have_text(["Data health"])


def test_played_games_get_patterns_and_moments_that_play_in_place(browser, local_lab, tmp_path):
    path = report_of(local_lab, tmp_path)
    assert "seat-0" not in path.read_text(encoding="utf-8")
    with watching(browser, path.as_uri()) as page:
        expect(page.locator("body")).to_contain_text("a screen, not a league result")
        expect(page.locator(".pattern", has_text="Also different: ").first).to_be_visible()
        assert {"crew", "imposter"} <= set(
            " ".join(page.locator(".pattern h3").all_inner_texts()).replace(":", " ").split()
        )
        for caption in page.locator(".pattern figcaption").all_inner_texts():
            assert not re.search(r"from tick (\d+) to \1\b", caption)
        widths = page.eval_on_selector_all(".pattern img", "all => all.map(i => i.naturalWidth)")
        assert widths and all(widths)
        expect(page.locator(".reliability circle").first).to_be_visible()

        clip = page.locator(".clip").nth(1)
        clip.locator("summary").click()
        tick = int(clip.locator("summary").inner_text().split("At tick ")[1].split(",")[0])
        viewer = clip.frame_locator("iframe")
        expect(viewer.locator("#timeline")).to_have_attribute("aria-valuenow", str(tick - 72))
        expect(viewer.locator("#link")).to_be_hidden()
        viewer.locator("#play").click()
        expect(viewer.locator("#timeline")).not_to_have_attribute("aria-valuenow", str(tick - 72))
        expect(viewer.locator("#timeline .curve")).to_be_visible()


def test_the_reference_episodes_show_their_health_and_no_token(browser, real_lab, shared, tmp_path):
    path = report_of(real_lab, tmp_path)
    html = path.read_text(encoding="utf-8")
    configs = (shared / "crewrift" / "episodes").glob("*/config.json")
    tokens = {token for file in configs for token in json.loads(file.read_text()).get("tokens", ())}
    assert tokens and not [token for token in tokens if token in html]
    with watching(browser, path.as_uri(), width=400) as page:
        expect(page.locator("body")).to_contain_text("3 disconnect timeout")
        expect(page.locator("#moments")).to_contain_text("crewborg-aaln:v1")
        expect(page.locator("#moments + p")).to_contain_text("Too few episodes")
        expect(page.locator(".clip summary").first).to_contain_text("Lost as")
        expect(page.frame_locator("iframe").first.locator("#episode")).to_contain_text("croatoan")
        expect(page.locator(".findings")).to_contain_text("plus (-4, +2) pixels")
        expect(page.locator("#results + h3 + .pair table")).to_have_count(2)
        assert "a screen, not a league result" not in html
        assert page.evaluate("document.documentElement.scrollWidth") == 400


def test_results_alone_are_enough(browser, lab, tmp_path):
    for game in range(30):
        row = episode_row(["mine:v1"] * 4 + ["theirs:v1"] * 3 + ["third:v1"])
        write_episode(tmp_path / "in", row, results(winner="crew" if game % 3 else "imposter"))
    lab.import_episodes(tmp_path / "in")
    with watching(browser, lab.report().as_uri()) as page:
        expect(page.locator(".focus")).to_contain_text("66.7%")
        expect(page.locator("#moments + p")).to_contain_text("need valid replays")


def test_another_game_gets_the_sections_that_it_has_evidence_for(browser, open_lab, tmp_path):
    Lab.init(tmp_path / "lab", game="paintarena").close()
    lab = open_lab(tmp_path / "lab")
    for game, scores in enumerate([[5, 1], [2, 7], [3, 3], [9, 0]]):
        write_episode(
            tmp_path / "in", episode_row(["mine:v1", f"rival:v{game}"]), {"scores": scores}
        )
    lab.import_episodes(tmp_path / "in")
    with watching(browser, lab.report().as_uri()) as page:
        headings = ["Data health", "Results per role", "What sets mine:v1 apart"]
        expect(page.locator("h2")).to_have_text(headings)
        expect(page.locator(".focus")).to_contain_text("50.0%")
    assert "no win model for paintarena" in lab.turning_points("mine").note


def test_hostile_names_and_chat_stay_text(browser, lab, local_lab, tmp_path):
    folder = write_staged(tmp_path)
    row = episode_row([f"{HOSTILE}:v1"] * 8, id=folder.name)
    (folder / "episode.json").write_text(json.dumps(row))
    lab.import_episodes(folder)
    [played] = local_lab.sql("SELECT DISTINCT config_digest FROM episodes").to_pylist()
    borrowed = local_lab._parts.win_models(played["config_digest"])
    with watching(browser, report_of(lab, tmp_path, lambda _: borrowed).as_uri()) as page:
        expect(page.locator("#patterns")).to_have_text(f"What sets {HOSTILE}:v1 apart")
        expect(page.frame_locator("iframe").first.locator("#log q")).to_have_text(HOSTILE)
        assert page.locator("script, img[src=x]").count() == 0


def test_a_verdict_comes_first_and_hypothesis_text_stays_text(browser, casino, tmp_path):  # noqa: F811
    platform = casino()
    platform.chance, lab = skilful, platform.lab
    change = {"summary": HOSTILE, "variants": [{"knobs": {"skill": 9}}]}
    words = {"pattern": HOSTILE, "mechanism": HOSTILE, "prediction": {"null": HOSTILE}}
    lab.new_hypothesis("hostile", words | {"change": change})
    lab.register("hostile")
    lab.test("hostile")
    with watching(browser, report_of(lab, tmp_path).as_uri()) as page:
        expect(page.locator(".headline").first).to_contain_text("in win rate: signal")
        assert page.locator(".evidence polyline").get_attribute("points").count(",") > 1
        page.click("summary >> text=hostile")
        assert page.locator("dd").all_inner_texts()[:4] == [HOSTILE] * 4
        assert page.locator("script, img[src=x]").count() == 0


def test_an_excerpt_holds_only_its_own_episodes(local_lab):
    crew, imposter = latest_episodes(local_lab._parts.warehouse, "starter:v1")
    assert len({*crew, *imposter}) == 60
    with Excerpt(local_lab._parts.warehouse, crew[:2]).open([crew[0], imposter[0]]) as tables:
        assert tables.rows("SELECT DISTINCT episode_id FROM events") == [{"episode_id": crew[0]}]


@pytest.mark.parametrize(
    ("scale", "labels"),
    [
        (Scale(0, 1, "share"), ["0", "20", "40", "60", "80", "100"]),
        (Scale.covering([-0.31, None, 0.22], "share"), ["-30", "-20", "-10", "0", "10", "20"]),
        (Scale.covering([None]), ["-1", "-0.5", "0", "0.5", "1"]),
    ],
)
def test_an_axis_has_round_labels(scale, labels):
    assert [label for _, label in scale.ticks] == labels
    assert (scale.at(-9), scale.at(9)) == (0, 100)
