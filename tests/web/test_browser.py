"""The pages, driven in real Chromium."""

import re
import shlex
import shutil

import pytest
from playwright.sync_api import expect

from filmroom.loop.progress import InterimResult
from filmroom.report import wording
from tests.loop.conftest import draft
from tests.web.support import DESKTOP, PHONE, browsing, client_of, links_in, text_of

expect.set_options(timeout=60_000)


def timeline(page, number=0):
    return page.frame_locator("iframe >> nth=" + str(number)).locator("#timeline")


def at_tick(page, tick, number=0):
    expect(timeline(page, number)).to_have_attribute("aria-valuenow", str(tick))


def end_of_clip(page):
    """Waits until the reel's current clip has played, and returns its case's link."""
    clip = page.locator("#cases [aria-current]").get_attribute("data-clip")
    until = int(re.search(r"until=(\d+)", clip)[1])
    last = int(
        page.frame_locator("iframe")
        .locator("#timeline[aria-valuemax]")
        .get_attribute("aria-valuemax")
    )
    at_tick(page, min(until, last))
    return page.locator("#caption a").get_attribute("href")


def test_one_click_leads_from_a_finding_to_its_moment_playing(browser, real):
    with browsing(browser, real.base_url) as page:
        page.goto("/")
        page.locator('a[href^="/moments?finding="]:visible').first.click()
        tick = re.search(r"tick=(\d+)", end_of_clip(page))[1]
        page.locator("#caption a").click()
        at_tick(page, tick)


def test_a_reel_has_the_commands_cases_and_steps_by_keyboard(browser, real, real_lab, cli):
    ran = cli(
        "moments", "kill_latency", "--policy", "crewborg-aaln", "--lab", real_lab.root, "--json"
    )
    expected = [
        f"/games/{m['episode_id']}?tick={m['tick']}&seat={m['slot']}" for m in ran.json["moments"]
    ]
    with browsing(browser, real.base_url) as page:
        page.goto("/moments?policy=crewborg-aaln:v1")
        page.get_by_role("link", name="kill latency", exact=True).click()
        links = page.locator("#cases a").evaluate_all("all => all.map(a => a.getAttribute('href'))")
        assert links == expected and len(links) > 2
        figure = wording.amount(ran.json["spreads"][0]["value"], ran.json["unit"])
        expect(page.locator(".spread").first).to_contain_text(figure)
        assert end_of_clip(page) == expected[0]
        page.keyboard.press("n")
        expect(page).to_have_url(re.compile("n=2"))
        page.reload()
        assert end_of_clip(page) == expected[1]
        page.get_by_label("play them all").check()
        expect(page.locator("#caption")).to_contain_text(f"{min(4, len(links))} of")
        page.go_back()
        expect(page.locator("h1")).to_have_text("Moments")


def test_a_votes_case_says_what_the_seat_believed(real):
    words = text_of(real.get("/moments?metric=vote_precision&policy=crewborg-aaln"))
    assert "pink (crew) 0.89, itself 0.89" in words


def test_filtering_sorting_and_opening_a_game_each_give_an_address(browser, real):
    with browsing(browser, real.base_url) as page:
        page.goto("/games")
        page.get_by_label("Role").select_option("imposter")
        page.get_by_label("Sequence").fill("A kills B")
        page.keyboard.press("Enter")
        expect(page).to_have_url("/games?role=imposter&sequence=A+kills+B")
        page.get_by_role("link", name="Matches", exact=True).click()
        expect(page).to_have_url(re.compile("sort=sequence"))
        counts = list(map(int, page.locator('[data-label="matches"]').all_inner_texts()))
        assert counts == sorted(counts, reverse=True) and counts[0] > counts[-1]
        page.locator(".games tbody tr").first.click()
        page.wait_for_url("/games/*")
        at_tick(page, tick := int(re.search(r"tick=(\d+)", page.url)[1]))
        timeline(page).press(".")
        expect(page).to_have_url(re.compile(f"tick={tick + 1}"))
        page.reload()
        at_tick(page, tick + 1)


def test_a_pair_plays_side_by_side_from_where_its_games_part(browser, tested):
    with browsing(browser, tested.base_url) as page:
        page.goto("/")
        page.locator('a[href="/tests/1"]:visible').first.click()
        page.get_by_role("link", name="Pair 1,").click()
        parting = int(re.sub(r"\D", "", page.locator("#parting").inner_text()))
        for side in (0, 1):
            expect(timeline(page, side)).to_have_attribute("aria-valuenow", re.compile(r"\d"))
        start = int(timeline(page).get_attribute("aria-valuenow"))
        assert parting - 48 <= start <= parting
        timeline(page, 1).press("ArrowRight")
        at_tick(page, start + 24)
        page.get_by_role("button", name="Play both").click()
        for side in (0, 1):
            expect(timeline(page, side)).not_to_have_attribute("aria-valuenow", str(start + 24))
        page.get_by_role("button", name="Back to just before").click()
        for side in (0, 1):
            at_tick(page, start, side)


def test_a_what_if_gives_the_commands_chances_and_two_continuations(
    browser, tested_lab, open_lab, tmp_path, cli
):
    lab = open_lab(shutil.copytree(tested_lab.root, tmp_path / "lab"))
    [vote] = lab.sql("FROM ballots WHERE choice = 'player' ORDER BY ALL LIMIT 1").to_pylist()
    with client_of(lab) as client, browsing(browser, client.base_url) as page:
        page.goto(f"/games/{vote['episode_id']}?seat={vote['slot']}&tick=400")
        page.get_by_label("Action").fill("vote skip")
        page.get_by_role("button", name="Play it out").click()
        expect(page.get_by_role("alert")).to_contain_text("is not in a meeting")
        page.get_by_role("link", name="Change the question").click()
        expect(page.get_by_label("Action")).to_have_value("vote skip")
        at_tick(page, 400)
        page.get_by_text("This seat's decisions").click()
        (choice := page.get_by_role("button", name="vote skip").first).click()
        at_tick(page, tick := int(choice.get_attribute("data-tick")))
        page.get_by_label("Continuations").fill("10")
        page.keyboard.press("Enter")
        page.locator("#together").wait_for()
        for side in (0, 1):
            at_tick(page, tick - 48, side)
        command = shlex.split(page.locator("main code").inner_text())[1:]
        answer = cli(*command, "--lab", lab.root, "--json").json
        rates = answer["as_played"]["win_rate"], answer["alternatives"][0]["win_rate"]
        expect(page.locator(".headline")).to_contain_text(
            "{:.1%} as played, and {:.1%}".format(*rates)
        )


def test_a_running_test_narrows_without_a_reload_and_then_shows_its_verdict(browser, casino):
    made = casino()
    draft(made.lab, data={"episodes": 240}, effect=0.05)
    made.lab.register("h")
    with client_of(made.lab) as client, browsing(browser, client.base_url) as page:
        page.goto("/tests/1")
        seen = []

        def look(event):
            if isinstance(event, InterimResult):
                d = event.decision
                seen.append(wording.effect(d.estimate, d.low, d.high, "share"))
                expect(page.locator(".running")).to_contain_text(seen[-1])
                expect(page.locator(".running polygon")).to_be_visible()

        outcome = made.lab.test("h", listener=look)
        expect(page.locator(".headline")).to_have_text(wording.headline(outcome.lead))
        assert len(set(seen)) > 1


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_every_page_fits_and_names_its_controls(browser, tested, size):
    pair = links_in(tested.get("/tests/1"), "/tests/1/pairs/")[0]
    game = links_in(tested.get("/games"), "/games/")[0]
    pages = ["/", "/games?metric=kills", game, "/moments", "/moments?metric=kills", "/tests"]
    unnamed = """[...document.querySelectorAll("select, input:not([type=hidden]), iframe")]
        .filter(each => !each.labels?.length && !each.title).length"""
    with browsing(browser, tested.base_url, size) as page:
        for address in [*pages, "/tests/1", pair]:
            page.goto(address)
            assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], address
            assert page.evaluate(unnamed) == 0, address
