"""The viewer in real Chromium, on a staged game."""

import json

import pytest
from playwright.sync_api import expect

from filmroom.analysis.scenes import scene_of_files
from filmroom.report.replay import page_of
from filmroom.report.viewer_page import single_page
from tests.games.crewrift.viewer.staged import HOSTILE, expect_tick, staged_game
from tests.support import GAME

RED = [240, 68, 60]
COUNT_PIXELS = """([r, g, b]) => {
    const map = document.getElementById("map");
    const copy = new OffscreenCanvas(map.width, map.height).getContext("2d");
    copy.drawImage(map, 0, 0);
    const { data } = copy.getImageData(0, 0, map.width, map.height);
    let count = 0;
    for (let at = 0; at < data.length; at += 4) {
        count += data[at] === r && data[at + 1] === g && data[at + 2] === b && data[at + 3] === 255;
    }
    return count;
}"""


def test_keys_buttons_and_the_timeline_move_the_tick(watch, scene, story):
    first, last = scene["firstTick"], scene["lastTick"]
    kill, call, ejection = story
    [meeting] = scene["meetings"]
    votes, tally = sorted({vote["tick"] for vote in meeting["votes"]}), meeting["tally"]
    with watch() as page:
        expect(page.locator("h1")).to_have_text("Crew won at the time limit")
        expect(page.locator("#notice")).to_be_hidden()
        presses = [
            *[("ArrowRight", first + 24), (".", first + 25), (",", first + 24)],
            *[("n", kill), ("n", call), *(("n", tick) for tick in [*votes, tally, ejection])],
            ("p", tally),
            *[("Shift+ArrowLeft", first), ("End", last), ("Home", first)],
        ]
        for key, tick in presses:
            page.keyboard.press(key)
            expect_tick(page, tick)
        page.click("#log button >> text=was ejected")
        expect_tick(page, ejection)
        page.click("#timeline .kill .mark")
        expect_tick(page, kill)
        box = page.locator("#timeline").bounding_box()
        page.mouse.move(box["x"] + 40, box["y"] + 40)
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"] + 5, box["y"] + 40)
        expect_tick(page, last)


def test_it_plays_to_the_end_and_stops(watch, scene):
    with watch(f"#tick={scene['lastTick'] - 60}") as page:
        for _ in range(5):
            page.keyboard.press("+")
        expect(page.locator("#speed")).to_have_value("16")
        page.keyboard.press("Space")
        expect_tick(page, scene["lastTick"])
        expect(page.locator("#play")).to_have_text("Play")


def test_a_player_becomes_a_body_which_the_meeting_clears(watch, story):
    kill, call, ejection = story
    with watch(f"#tick={ejection}") as page:
        expect(page.locator("#seats button").first).to_contain_text("killed")
        expect(page.locator("#seats button").last).to_contain_text("ejected · 1 kill")
        assert page.evaluate(COUNT_PIXELS, RED) == 0
        page.evaluate(f"location.hash = 'tick={call}'")
        expect_tick(page, call)
        assert page.evaluate(COUNT_PIXELS, RED) > 0
        page.evaluate(f"location.hash = 'tick={kill - 1}'")
        expect(page.locator("#seats button").first).not_to_contain_text("killed")


def test_a_meeting_shows_only_the_ballots_and_chat_so_far(watch, story):
    _, call, ejection = story
    with watch(f"#tick={call}") as page:
        meeting = page.locator("#meeting")
        expect(meeting).to_contain_text("blue reported red's body")
        expect(meeting.locator("td:last-child")).to_have_text(["…"] * 7)
        expect(meeting.locator("q")).to_have_count(0)
        page.evaluate(f"location.hash = 'tick={ejection - 1}'")
        expect(meeting.locator("td:last-child")).to_have_text(["cyan"] * 5 + ["skip"] * 2)
        expect(meeting).to_contain_text("cyan is ejected: imposter")
        page.keyboard.press(".")
        expect(meeting).to_be_hidden()


def test_a_seats_beliefs_stand_beside_the_truth_and_have_a_link(watch, story):
    kill, _, ejection = story
    with watch(f"#tick={kill}") as page:
        page.locator("#seats button").nth(1).click()
        expect(page.locator("#sees")).to_have_text(
            "Sees green, pink, orange, yellow, purple, cyan, red's body"
        )
        expect(page.locator(".suspicion")).to_have_count(0)
        page.keyboard.press("z")
        page.click("#log button >> text=was ejected")
        page.wait_for_url(f"**/page.html#tick={ejection}&seat=1")
        page.reload()
        expect(page.locator("#mode")).to_contain_text("Mode waiting")
        expect(page.locator(".suspicion")).to_have_text(["cyan0.90imposter", "green0.40crew"])
        page.keyboard.press("Escape")
        expect(page.locator("#view")).to_contain_text("Choose a seat")


def test_hostile_names_chat_and_modes_stay_text(watch, story):
    with watch(f"#tick={story[2] - 1}&seat=1") as page:
        expect(page.locator("#seats .policy").first).to_have_text(f"{HOSTILE}:v1")
        expect(page.locator("q")).to_have_text([HOSTILE] * 2)
        expect(page.locator("#mode")).to_contain_text(HOSTILE[:50])
        assert page.locator("img").count() == 0


def test_a_cut_replay_says_so_and_claims_no_result(watch):
    replay = staged_game().replay
    cut = page_of({"replay": replay[: len(replay) * 6 // 10]})
    assert "partial" in cut.warnings[0]
    with watch("#tick=99999&seat=99", cut.html, width=400) as page:
        expect(page.locator("#notice")).to_contain_text("Partial replay: it is cut off after tick")
        expect(page.locator("h1")).to_have_text("No result: partial replay")
        assert page.evaluate("document.documentElement.scrollWidth") == 400


def test_a_lab_adds_the_win_chance(watch, local_lab):
    worst = local_lab.turning_points("starter", role="crew").moments[0]
    html = local_lab.replay_page(worst.episode_id, tick=worst.tick, seat=worst.slot).html
    with watch(html=html) as page:
        expect_tick(page, worst.tick)
        expect(page.locator("#timeline .curve")).to_have_count(1)
        expect(page.locator("#trust")).to_contain_text("On held-out ones it is off by")
        swing = page.locator(f"#log button:has-text('{worst.tick}') [title^='{worst.what}']")
        assert int(swing.inner_text().replace("−", "-")) == pytest.approx(-100 * worst.cost, abs=1)


def test_a_swing_stands_on_its_ejection_and_only_if_it_is_clear(watch, scene, story):
    kill, _, ejection = story
    turns = [
        {"tick": kill, "slot": 7, "what": "", "before": 0.5, "after": 0.51, "clear": False},
        {"tick": ejection, "slot": 7, "what": "", "before": 0.51, "after": 0.8, "clear": True},
    ]
    chance = scene["chance"] | {"side": "crew", "turns": turns}
    with watch(html=single_page(GAME.viewer, scene | {"chance": chance})) as page:
        rows = page.locator("#log button:has(.swing)")
        expect(rows).to_have_text([f"{ejection}cyan was ejected: imposter+29"])


def test_a_kills_row_and_caption_name_its_witnesses(watch, story):
    words = "cyan killed red in Bridge, seen by blue, green, pink, orange, yellow"
    with watch(f"#tick={story[0]}") as page:
        expect(page.locator("#log [data-kind=kill]")).to_contain_text(words)
        expect(page.locator("#caption")).to_have_text(words)
        page.keyboard.press(",")
        expect(page.locator("#caption")).to_be_hidden()


def test_space_does_one_thing(watch, scene, story):
    with watch() as page:
        page.focus("#next")
        page.keyboard.press("Space")
        expect_tick(page, story[0])
        expect(page.locator("#play")).to_have_text("Play")
        page.focus("#play")
        page.keyboard.press("Space")
        expect(page.locator("#play")).to_have_text("Pause")
        page.locator("#seats button").first.click()
        page.keyboard.press("Space")
        expect(page.locator("#play")).to_have_text("Play")
        expect(page.locator("#seats button").first).to_have_attribute("aria-pressed", "true")


EVERY_SEAT_AT_EVERY_MOMENT = """(seats) => {
    const press = (key) => dispatchEvent(new KeyboardEvent("keydown", { key }));
    for (let step = 0; step < 16; step++) ["n", ",", String(step % seats), ".", "."].forEach(press);
    press("End");
}"""


@pytest.mark.parametrize(
    "name",
    [
        "real-06-vote-basic-crewborg-debug",
        "real-10-prime-never-connects",
        "real-12-prime-crewborg-jsonl",
        "sim-13-sixteen-players",
        "sim-21-leaves-meeting",
        "sim-24-slot-gaps",
        "sim-45-time-limit-in-meeting",
    ],
)
def test_odd_reference_games_play_through_and_show_no_token(watch, shared, name):
    folder = shared / "crewrift" / "episodes" / name
    scene, _ = scene_of_files(folder, None)
    html = single_page(GAME.viewer, scene)
    for token in json.loads((folder / "config.json").read_text()).get("tokens", ()):
        assert token not in html
    with watch(html=html) as page:
        expect(page.locator("#seats button")).to_have_count(len(scene["seats"]))
        page.evaluate(EVERY_SEAT_AT_EVERY_MOMENT, min(len(scene["seats"]), 10))
        expect_tick(page, scene["lastTick"])
