"""Whether the viewer can be read and clicked: on a phone, in a crowd, and by its contrast."""

import io
import itertools

import numpy as np
import pytest
from matplotlib.image import imread
from playwright.sync_api import expect

from filmroom.report.viewer_page import single_page
from tests.games.crewrift.viewer.staged import expect_tick
from tests.support import GAME

SCREENS = [
    {"width": width, "height": height} for width, height in ((1200, 760), (390, 720), (720, 390))
]
WCAG_AA = 4.5


def overlap(one, other):
    return all(
        min(one[at] + one[size], other[at] + other[size]) - max(one[at], other[at]) > 0.5
        for at, size in (("x", "width"), ("y", "height"))
    )


@pytest.mark.parametrize("screen", SCREENS, ids=str)
def test_a_meetings_map_ballots_and_chat_share_the_screen(watch_reference, reference, screen):
    scene = reference("sim-05")[1]
    called = scene["meetings"][-1]["tick"]
    said = [e["text"] for e in scene["events"] if e["kind"] == "chat" and called < e["tick"] < 1201]
    with watch_reference("sim-05", "#tick=1200", **screen) as page:
        parts = [page.locator(part) for part in ("#map", "#ballots", "#chat", "#controls")]
        lines = page.locator("#chat q")
        for part in (*parts, *page.locator("#ballots tr").all(), lines.last):
            expect(part).to_be_in_viewport(ratio=0.95)
        boxes = [part.bounding_box() for part in parts]
        assert not any(overlap(*pair) for pair in itertools.combinations(boxes, 2))
        assert boxes[0]["width"] > 340 and boxes[0]["height"] > 200
        assert page.evaluate("document.documentElement.scrollWidth") == screen["width"]

        assert len(said) > 4 and lines.all_text_contents() == said
        page.locator("#chat").hover()
        page.mouse.wheel(0, -900)
        expect(lines.first).to_be_in_viewport(ratio=0.95)


def test_the_chat_follows_new_lines_unless_it_was_scrolled_back(watch_reference, reference):
    *_, earlier, before, last = (
        e["tick"] for e in reference("sim-05")[1]["events"] if e["kind"] == "chat"
    )
    with watch_reference("sim-05", f"#tick={earlier - 1}", **SCREENS[2]) as page:
        page.evaluate(f"location.hash = 'tick={before}'")
        expect_tick(page, before)
        expect(page.locator("#chat q").last).to_be_in_viewport(ratio=0.95)
        page.locator("#chat").hover()
        page.mouse.wheel(0, -900)
        expect(page.locator("#chat")).to_have_js_property("scrollTop", 0)
        page.evaluate(f"location.hash = 'tick={last}'")
        expect_tick(page, last)
        expect(page.locator("#chat")).to_have_js_property("scrollTop", 0)


@pytest.mark.parametrize("screen", SCREENS[:2], ids=str)
@pytest.mark.parametrize("name", ["sim-13", "sim-23"])
def test_each_mark_on_the_timeline_can_be_clicked(watch_reference, reference, name, screen):
    with watch_reference(name, **screen) as page:
        marks = page.locator("#timeline .mark").all()
        boxes = [mark.bounding_box() for mark in marks]
        assert len(marks) > 5 and min(box["width"] for box in boxes) >= 14
        assert not any(overlap(*pair) for pair in itertools.combinations(boxes, 2))
        for mark, box in zip(marks, boxes, strict=True):
            page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
            tick = int(mark.get_attribute("data-tick"))
            expect_tick(page, max(tick, reference(name)[1]["firstTick"]))


@pytest.mark.parametrize("screen", SCREENS[:2], ids=str)
def test_the_log_holds_still_under_the_pointer(watch_reference, screen):
    with watch_reference("real-17", "#tick=1300&seat=1", **screen) as page:
        # A call opens the meeting's card, and the tally adds suspicions to the seat's view.
        for kind in ("call", "tally", "kill"):
            row = page.locator(f"#log [data-kind={kind}]").nth(1)
            row.hover()
            before = row.bounding_box()
            row.click()
            expect_tick(page, row.locator("span").first.inner_text())
            assert row.bounding_box() == pytest.approx(before, abs=1)
        page.keyboard.press("End")
        assert row.bounding_box() == pytest.approx(before, abs=1)


def test_the_log_follows_the_tick_otherwise(watch_reference):
    with watch_reference("real-17") as page:
        page.locator("#log button").first.click()
        page.hover("#map")
        page.keyboard.press("End")
        expect(page.locator("#log button").last).to_be_in_viewport()


def test_a_click_takes_the_nearest_player_and_then_the_next(watch_reference):
    # Yellow stands 9 pixels east of red's ghost. Zoomed in on yellow, it is in the map's middle.
    with watch_reference("real-17", "#tick=1337&seat=5&zoom=1", width=720, height=390) as page:
        box = page.locator("#map").bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        page.mouse.click(x - 7, y)
        expect(page.locator("#view h2")).to_contain_text("red's view")
        page.mouse.click(x + 7, y)
        expect(page.locator("#view h2")).to_contain_text("yellow's view")
        page.keyboard.press("Escape")
        page.keyboard.press("z")
        x, y = place_of(page, "#f7e13b")
        for view in ("yellow's view", "red's view"):
            page.mouse.click(x, y)
            expect(page.locator("#view h2")).to_contain_text(view)


def place_of(page, paint):
    """The middle of the map's pixels of this colour."""
    picture = imread(io.BytesIO(page.locator("#map").screenshot(style="#caption {opacity: 0}")))
    wanted = np.array(list(bytes.fromhex(paint[1:]))) / 255
    rows, columns = np.nonzero(np.abs(picture[..., :3] - wanted).max(axis=2) < 0.01)
    box = page.locator("#map").bounding_box()
    return box["x"] + columns.mean(), box["y"] + rows.mean()


def test_each_of_sixteen_seats_has_a_key(watch_reference):
    with watch_reference("sim-13") as page:
        for slot, key in enumerate("0123456789abcdeF"):
            page.keyboard.press(key)
            expect(page.locator("#seats button").nth(slot)).to_have_attribute(
                "aria-pressed", "true"
            )


VISIBLE_TEXT = """() => {
    const found = [];
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        const [node, range] = [walker.currentNode, new Range()];
        const element = node.parentElement;
        range.selectNode(node);
        const [box] = range.getClientRects();
        if (!node.data.trim() || !box) continue;
        const top = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
        if (!element.contains(top) && !element.closest("svg, #caption, #legend")) continue;
        let opacity = 1;
        for (let at = element; at; at = at.parentElement) opacity *= getComputedStyle(at).opacity;
        const paint = getComputedStyle(element)[element.closest("svg") ? "fill" : "color"];
        const [r, g, b, alpha = 1] = paint.match(/[\\d.]+/g).map(Number);
        const edges = [box.top, box.bottom, box.left, box.right].map(Math.round);
        found.push([node.data, [r, g, b], alpha * opacity, edges]);
    }
    return found;
}"""
CANVAS_TEXT = """() => {
    const [found, pen] = [[], document.getElementById("map").getContext("2d")];
    pen.fillText = (words) => found.push([words, pen.fillStyle, pen.globalAlpha, pen.strokeStyle]);
    dispatchEvent(new KeyboardEvent("keydown", { key: "." }));
    return found;
}"""


def contrast(ink, opacity, ground):
    """WCAG's ratio, for channels from 0 to 1."""
    colours = np.array([opacity * ink + (1 - opacity) * ground, ground])
    linear = np.where(colours <= 0.04045, colours / 12.92, ((colours + 0.055) / 1.055) ** 2.4)
    darker, lighter = sorted(linear @ [0.2126, 0.7152, 0.0722] + 0.05)
    return lighter / darker


def contrasts(page):
    """Of each visible text with the pixels behind it, and of the map's with its outline."""
    style = "* { color: transparent !important } text { fill: transparent !important }"
    picture = imread(io.BytesIO(page.screenshot(style=style)))[..., :3]
    for words, ink, opacity, (top, bottom, left, right) in page.evaluate(VISIBLE_TEXT):
        ground = np.median(picture[top:bottom, left:right], axis=(0, 1))
        yield words, contrast(np.array(ink) / 255, opacity, ground)
    for words, ink, opacity, outline in page.evaluate(CANVAS_TEXT):
        ink, outline = (np.array(list(bytes.fromhex(one[1:]))) / 255 for one in (ink, outline))
        yield words, contrast(ink, opacity, outline)


def test_the_contrast_formula_gives_wcags_figures():
    assert contrast(np.zeros(3), 1, np.ones(3)) == pytest.approx(21)
    assert contrast(np.full(3, 0x76 / 255), 1, np.ones(3)) == pytest.approx(4.54, abs=0.01)


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize(
    ("name", "fragment"),
    [
        ("real-17", "#tick=3240&seat=1"),  # a dead seat with a trace, and a caption
        ("real-09", "#tick=800&seat=3"),  # a disconnect, and unseen players
        ("sim-21", "#tick=464"),  # void ballots
    ],
)
def test_all_text_meets_wcag_aa(watch, reference, name, fragment, scheme):
    scene = reference(name)[1]
    kill = next(event for event in scene["events"] if event["kind"] == "kill")
    turn = {"what": "", "before": 0.9, "after": 0.4, "clear": True}
    chance = {
        "note": "A note",
        "side": "crew",
        "points": [[scene["firstTick"], 0.99], [scene["lastTick"], 0.9]],
        "turns": [turn | {"tick": kill["tick"], "slot": kill["slot"]}],
    }
    html = single_page(GAME.viewer, scene | {"chance": chance, "partial": "A notice"})
    with watch(fragment, html, height=1600) as page:
        page.emulate_media(color_scheme=scheme)
        page.locator("#log .later").first.hover()
        measured = list(contrasts(page))
    assert len(measured) > 80
    assert [(words, ratio) for words, ratio in measured if not ratio >= WCAG_AA] == []
