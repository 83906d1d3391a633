"""The viewer's address, and the viewer inside another page."""

import re

import pytest
from playwright.sync_api import expect

from filmroom.report.viewer_page import single_page
from tests.games.crewrift.viewer.staged import expect_tick, watching
from tests.support import GAME

PARENT = """<!doctype html><link rel="icon" href="data:,"><body style="margin: 0">
<script>heard = []; addEventListener("message", ({{ data }}) => heard.push(data));</script>
<iframe name="viewer" src="page.html{}" style="width: 100vw; height: 100vh; border: 0"></iframe>
<iframe name="other" hidden></iframe>"""
ENDED = {"type": "filmroom:ended"}


@pytest.fixture
def framed(browser, scene, tmp_path):
    def opened(fragment, **size):
        (tmp_path / "page.html").write_text(single_page(GAME.viewer, scene), encoding="utf-8")
        (tmp_path / "parent.html").write_text(PARENT.format(fragment))
        return watching(browser, (tmp_path / "parent.html").as_uri(), **size)

    return opened


def position(tick, seat=None, playing=False):
    return {"type": "filmroom:position", "tick": tick, "seat": seat, "playing": playing}


def heard_until(page, message):
    """The messages since the last call, once this one has come."""
    page.wait_for_function(
        "(last) => JSON.stringify(heard.at(-1)) === JSON.stringify(last)", arg=message
    )
    return page.evaluate("heard.splice(0)")


def seek(sender, **fields):
    message = {"type": "filmroom:seek", **fields}
    sender.evaluate("(message) => top.frames[0].postMessage(message, '*')", message)


def test_a_clip_plays_to_its_end_and_a_new_fragment_plays_the_next(framed, story):
    kill = story[0]
    with framed(f"#tick={kill - 20}&seat=1&until={kill}&play=1") as page:
        first, *between, last, _ = heard_until(page, ENDED)
        assert (first, last) == (position(kill - 20, 1, True), position(kill, 1))
        assert between and all(kill - 20 < one["tick"] < kill for one in between)
        page.frame("viewer").evaluate("window.stayed = true")
        fragment = f"#tick={kill + 5}&until={kill + 9}&play=1"
        page.evaluate(f"document.querySelector('iframe').src = 'page.html{fragment}'")
        assert heard_until(page, ENDED)[-2] == position(kill + 9)
        assert page.frame("viewer").evaluate("window.stayed")


def test_it_obeys_its_parent_and_no_other_window(framed, scene, story):
    kill, last = story[0], scene["lastTick"]
    with framed(f"#tick={kill}") as page:
        assert heard_until(page, position(kill)) == [position(kill)]
        seek(page.frame("other"), tick=kill + 1)
        seek(page, tick="soon", seat=99, until=[])
        seek(page, seat=2)
        assert heard_until(page, position(kill, 2)) == [position(kill, 2)]
        seek(page, tick=kill + 2, seat=None, until=kill + 6, play=True)
        assert heard_until(page, ENDED)[-2] == position(kill + 6)
        # A reel must go on even if a clip is empty, or runs past the replay.
        for tick, until, stop in ((kill, kill - 9, kill), (last - 3, last + 99, last)):
            seek(page, tick=tick, until=until, play=True)
            assert heard_until(page, ENDED)[-2] == position(stop)


def test_the_address_keeps_up_during_play_and_keeps_other_parameters(watch, story):
    kill = story[0]
    with watch(f"#replay=x&tick={kill}&seat=3&compact=1&play=1") as page:
        later = re.compile(rf"#tick=(?!{kill}&)\d+&seat=3&replay=x&compact=1$")
        expect(page).to_have_url(later)
        expect(page.locator("#play")).to_have_text("Pause")


def test_a_page_can_hold_a_clips_settings_itself(watch, scene, story):
    kill = story[0]
    html = single_page(GAME.viewer, scene, kill - 9, 1, until=kill, compact=True)
    with watch(html=html) as page:
        expect(page.locator("aside")).to_be_hidden()
        page.click("#play")
        expect(page.locator("#play")).to_have_text("Play")
        expect_tick(page, kill)


@pytest.mark.parametrize(("width", "height"), [(1100, 600), (560, 340), (360, 480), (240, 160)])
def test_the_compact_viewer_fits_its_frame(framed, story, width, height):
    with framed(f"#tick={story[2] - 1}&compact=1", width=width, height=height) as page:
        viewer = page.frame("viewer")
        expect(viewer.locator("aside")).to_be_hidden()
        for part in ("#map", "#meeting", "#play", "#timeline"):
            expect(viewer.locator(part)).to_be_in_viewport(ratio=0.99)
        assert viewer.locator("footer").bounding_box()["height"] < 40
