"""A staged game with a known story, and a browser page that fails on any console error.

Everyone stands at the table. Cyan (7) kills red (0) in full view, blue (1) reports the body, and
all but the imposters vote cyan out. The crew then win at the time limit.
"""

from contextlib import contextmanager
from functools import cache

from playwright.sync_api import expect

from tests.support import episode_row, play, policy, write_episode

HOSTILE = '</script><img src=x onerror="window.hacked=1"><!-- \'&amp; {{7*7}}'
KILL_TICK_OF_PLAY = 100

_CREW = f"""
def play(self, view):
    self.mode = {HOSTILE!r} if view.bodies else "waiting"
    return Report(0) if self.slot == 1 and view.bodies else Wait()

def meet(self, meeting):
    if self.slot == 1 and not hasattr(self, "spoke"):
        self.spoke = True
        ranking = [{{"color": "cyan", "p": 0.9}}, {{"color": "green", "p": 0.4}}]
        rubbish = [{{"color": ["red"], "p": 1}}, {{"color": "pink", "p": float("nan")}}, 7]
        self.trace.event("suspicion_snapshot", ranking=ranking + rubbish)
        return Say({HOSTILE!r})
    return Vote(7)
"""
_IMPOSTER = """
def play(self, view):
    return Kill(0, witnesses=8) if self.slot == 7 else Wait()
"""


@cache
def staged_game():
    """The played episode. Every seat is traced."""
    return play(
        [policy(_CREW)] * 6 + [policy(_IMPOSTER)] * 2,
        roles=["crew"] * 6 + ["imposter"] * 2,
        traced=True,
        players=[{"name": HOSTILE}, *({"name": f"Player{slot}"} for slot in range(1, 8))],
        killCooldownTicks=KILL_TICK_OF_PLAY,
        maxTicks=400,
    )


def write_staged(parent):
    """Its folder. The policy in seat 0 has a hostile name too."""
    policies = [f"{HOSTILE}:v1", *["idler:v1"] * 5, *["killer:v1"] * 2]
    return write_episode(parent, episode_row(policies), played=staged_game())


@contextmanager
def watching(browser, address, width=1200, height=760):
    """A page that must log no error, run no planted script, and ask no other host for anything."""
    page = browser.new_page(viewport={"width": width, "height": height})
    problems, origin = [], address.partition("#")[0].rpartition("/")[0]
    page.on(
        "console", lambda line: line.type in ("error", "warning") and problems.append(line.text)
    )
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda asked: asked.url.startswith(origin) or problems.append(asked.url))
    try:
        page.goto(address)
        yield page
        assert problems == []
        assert not any(frame.evaluate("window.hacked") for frame in page.frames)
    finally:
        page.close()


def expect_tick(page, tick):
    expect(page.locator("#timeline")).to_have_attribute("aria-valuenow", str(tick))
