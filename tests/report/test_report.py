"""The report, read in real Chromium."""

import json
import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from filmroom import Lab
from filmroom.analysis.excerpt import Excerpt, latest_episodes
from filmroom.lab.reporting import report_of
from filmroom.report.charts import Scale
from tests.games.crewrift.viewer.staged import HOSTILE, watching, write_staged
from tests.loop.conftest import casino, skilful  # noqa: F401 (a fixture)
from tests.support import episode_row, results, write_episode


def written(lab, folder, policy=None, **changes):
    """A lab's report, written elsewhere, since the shared labs must not change."""
    report = replace(report_of(lab._parts, policy), **changes)
    (folder / "report.html").write_text(report.html(), encoding="utf-8")
    return folder / "report.html"


def off_screen(page):
    """The cells, charts and pictures that reach past the page's right edge, all details open."""
    page.evaluate("document.querySelectorAll('details:not(.clip)').forEach(d => d.open = true)")
    return page.eval_on_selector_all(
        "td, svg, img, code",
        """all => all.filter(e => e.getBoundingClientRect().right > document.body.offsetWidth
            + document.body.offsetLeft).map(e => e.outerHTML.slice(0, 80))""",
    )


def test_an_empty_lab_says_what_to_do(browser, lab):
    with watching(browser, lab.report().as_uri()) as page:
        expect(page.locator(".card")).to_contain_text("The lab has no episodes")
        expect(page.locator("h2")).to_have_text(["Data health"])


def test_played_games_get_patterns_and_moments_that_play_in_place(browser, local_lab, tmp_path):
    path = written(local_lab, tmp_path)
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

        reasons = page.locator(".reasons > li")
        expect(reasons).to_have_count(3)
        expect(reasons.locator("iframe")).to_have_count(3)
        expect(page.locator(".pattern iframe")).to_have_count(page.locator(".pattern").count())
        expect(page.locator(".steps li").first).to_contain_text("filmroom diagnose starter:v1")
        assert "static view" not in page.inner_text("body")
        for width in (390, 660, 790):
            page.set_viewport_size({"width": width, "height": 760})
            assert off_screen(page) == []

        clip = page.locator(".clip", has_text="As imposter, it was ejected")
        clip.locator("summary").click()
        caption = r"seat (\d) at tick (\d+).*crew's chance of winning went from (\d+)% to (\d+)%"
        said = re.search(caption, clip.locator("summary").inner_text())
        slot, tick, before, after = map(int, said.groups())
        episode_id = clip.locator("iframe").get_attribute("title").split()[-1]
        assert before < after
        assert local_lab.sql(
            f"FROM events WHERE kind = 'ejection' AND (episode_id, slot, tick) = "
            f"('{episode_id}', {slot}, {tick})"
        ).num_rows
        viewer = clip.frame_locator("iframe")
        expect(viewer.locator("#timeline")).to_have_attribute("aria-valuenow", str(tick - 72))
        expect(viewer.locator("#link")).to_be_hidden()
        viewer.locator("#play").click()
        expect(viewer.locator("#timeline")).not_to_have_attribute("aria-valuenow", str(tick - 72))
        expect(viewer.locator("#timeline .curve")).to_be_visible()


def test_the_reference_episodes_show_their_health_and_no_token(browser, real_lab, shared, tmp_path):
    path = written(real_lab, tmp_path)
    html = path.read_text(encoding="utf-8")
    configs = (shared / "crewrift" / "episodes").glob("*/config.json")
    tokens = {token for file in configs for token in json.loads(file.read_text()).get("tokens", ())}
    assert tokens and not [token for token in tokens if token in html]
    with watching(browser, path.as_uri(), width=400) as page:
        expect(page.locator("body")).to_contain_text("3 disconnect timeout")
        expect(page.locator("#moments")).to_contain_text("crewborg-aaln:v1")
        expect(page.locator("#moments + p")).to_contain_text("Too few episodes")
        assert off_screen(page) == []
        crew, imposter, failing = page.locator(".reasons > li").all_inner_texts()
        assert "As crew, it was voted out" in crew and "itself 1.00" in crew and "hint only" in crew
        assert "ready for 1,383 ticks" in imposter and "1 of 11 seats" in failing
        expect(page.locator(".story")).to_have_count(2)
        expect(page.locator(".story").first).to_contain_text("It voted for cyan, a crewmate")
        tags = page.locator(".finding .tag").all_inner_texts()
        assert (tags[0], tags[-1]) == ("in 1 lost game", "only in invalid games")
        assert "No verdict yet" not in html and "filmroom diagnose" not in html
        expect(page.frame_locator("iframe").first.locator("#episode")).to_contain_text("croatoan")
        expect(page.locator(".findings").last).to_contain_text("plus (-4, +2) pixels")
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
        headings = ["Why mine:v1 loses", "What to do next", "How each game was lost"]
        headings += ["Data health", "Results per role", "What sets mine:v1 apart"]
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
    with watching(browser, written(lab, tmp_path, models=lambda _: borrowed).as_uri()) as page:
        expect(page.locator("#patterns")).to_have_text(f"What sets {HOSTILE}:v1 apart")
        expect(page.frame_locator("iframe").first.locator("#log q")).to_have_text(HOSTILE)
        assert page.locator("script, img[src=x]").count() == 0


def test_a_verdict_is_explained_and_hypothesis_text_stays_text(browser, casino, tmp_path):  # noqa: F811
    platform = casino()
    platform.chance, lab = skilful, platform.lab
    change = {"summary": HOSTILE, "variants": [{"knobs": {"skill": 9}}]}
    words = {"pattern": HOSTILE, "mechanism": HOSTILE, "prediction": {"null": HOSTILE}}
    lab.new_hypothesis("hostile", words | {"change": change})
    lab.register("hostile")
    lab.test("hostile")
    with watching(browser, written(lab, tmp_path).as_uri()) as page:
        expect(page.locator(".headline").first).to_contain_text("in win rate: signal")
        assert page.locator(".evidence polyline").get_attribute("points").count(",") > 1
        expect(page.locator(".card")).to_contain_text("skill from 0 to 9 (How well it plays)")
        expect(page.locator(".card")).to_contain_text("A block is one game played by each version")
        expect(page.locator(".steps li").first).to_contain_text("filmroom promote hostile")
        assert not page.locator("dd").first.evaluate("each => each.checkVisibility()")
        page.emulate_media(media="print")
        assert page.locator("dd").first.evaluate("each => each.checkVisibility()")
        page.emulate_media(media="screen")
        page.set_viewport_size({"width": 390, "height": 760})
        assert off_screen(page) == []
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
