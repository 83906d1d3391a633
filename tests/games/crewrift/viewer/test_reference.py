"""What the viewer says of the reference episodes, against the states that their hashes confirm."""

import json

import pytest
from playwright.sync_api import expect

from filmroom.analysis.scenes import scene_of
from filmroom.games.crewrift.kernel.state import MEETING_CALL, NOT_CAST, SKIP, VOTING
from filmroom.games.crewrift.replays.format import decode
from filmroom.games.crewrift.replays.history import states_at
from filmroom.games.crewrift.replays.verification import verify
from filmroom.report.viewer_page import single_page
from tests.support import GAME

EVERY_MOMENT = """() => {
    const texts = (selector) =>
        [...document.querySelectorAll(selector)].map((one) => one.textContent);
    const shown = {};
    for (let tick; !((tick = document.getElementById("timeline").ariaValueNow) in shown); ) {
        shown[tick] = {
            seats: texts("#seats button > :last-child"),
            tasks: texts("#tasks")[0],
            ballots: texts("#meeting:not([hidden]) tr"),
        };
        document.getElementById("next").click();
    }
    return shown;
}"""


def players_of(state):
    return state["players"][: state["player_count"]]


def outline(state):
    """It changes at each death, leave, change of connection, call, vote, tally and result."""
    players, votes = players_of(state), state["votes"][: state["vote_count"]]
    phase = MEETING_CALL if state["phase"] == VOTING else state["phase"]
    counts = (players["alive"], players["connected"], votes != NOT_CAST)
    return phase, len(players), *(count.sum() for count in counts)


def check_seats(shown, state):
    players = {player["slot"]: player for player in players_of(state)}
    for slot, status in enumerate(shown["seats"]):
        words = set(status.split(" · "))
        assert bool(words & {"left", "empty", "never connected"}) == (slot not in players)
        if slot in players:
            assert bool(words & {"killed", "ejected"}) != players[slot]["alive"]
            assert ("disconnected" in words) != players[slot]["connected"]
    done, owed = (players_of(state)[field].sum() for field in ("tasks_done", "assigned_count"))
    assert shown["tasks"] == (f"{done} of {owed} tasks done" if owed else "")


def check_ballots(shown, state, scene):
    colours = [scene["seats"][slot]["colour"] for slot in players_of(state)["slot"]]
    ballots = dict(row.split("→") for row in shown["ballots"])
    for colour, player, vote in zip(colours, players_of(state), state["votes"], strict=False):
        if player["alive"]:
            silence = "no vote" if player["connected"] else "disconnected"
            choices = dict(enumerate([*colours, "void"])) | {SKIP: "skip", NOT_CAST: silence}
            assert ballots[colour].endswith(choices[vote])


def check_episode(watch_reference, folder, scene):
    first, last = scene["firstTick"], scene["lastTick"]
    with watch_reference(folder.name) as page:
        moments = {int(tick): shown for tick, shown in page.evaluate(EVERY_MOMENT).items()}
        logged = set(map(int, page.locator("#log button > :first-child").all_text_contents()))
    tallies = {meeting["tally"] for meeting in scene["meetings"]}
    ticks, before = range(first if scene["tracks"] else last, last + 1), None
    states = states_at(verify(decode((folder / "replay").read_bytes())), ticks)
    for tick, state in zip(ticks, states, strict=True):
        is_eventful, before = outline(state) != before, outline(state)
        assert (tick in moments) == (is_eventful or tick == last), tick
        if tick in moments:
            assert tick in logged or tick in (first, last)
            check_seats(moments[tick], state)
        if tick in tallies:
            check_ballots(moments[tick], state, scene)


@pytest.mark.parametrize("name", ["real-09", "real-10", "sim-21", "sim-23", "sim-24", "sim-44"])
def test_seats_tasks_and_ballots_are_the_games_at_every_moment(watch_reference, reference, name):
    check_episode(watch_reference, *reference(name))


@pytest.mark.slow
@pytest.mark.parametrize("number", range(50))
def test_so_they_are_in_every_reference_episode(watch_reference, reference, shared, number):
    name = sorted((shared / "crewrift" / "episodes").iterdir())[number].name
    check_episode(watch_reference, *reference(name))


@pytest.mark.slow
def test_every_kill_has_the_witnesses_that_the_metrics_count(real_lab):
    counted = real_lab.sql("SELECT episode_id, tick, slot, witnesses FROM kill_scenes").to_pylist()
    named = {
        (episode_id, event["tick"], event["slot"], len(event["witnesses"]))
        for episode_id in {kill["episode_id"] for kill in counted}
        for event in scene_of(real_lab._parts.warehouse, episode_id, None)["events"]
        if event["kind"] == "kill"
    }
    assert len(named) > 100 and named == {tuple(kill.values()) for kill in counted}


@pytest.mark.parametrize(
    ("name", "kind", "rows"),
    [
        ("sim-44", "leave", ["135red left", "335green left"]),
        (
            "sim-23",
            "leave",
            ["24pink left before play", "33blue left before play", "1272purple left"],
        ),
        ("sim-22", "leave", []),  # it left the lobby, and came back
        ("real-09", "disconnect", ["706pink lost its connection"]),
        ("real-09", "timed_out", ["1425pink did not come back in time"]),
        ("real-10", "no_show", ["2880purple never connected"]),
    ],
)
def test_departures_are_in_the_log_and_on_the_timeline(watch_reference, name, kind, rows):
    with watch_reference(name) as page:
        expect(page.locator(f"#log [data-kind={kind}]")).to_have_text(rows)
        expect(page.locator(f"#timeline .{kind} .mark")).to_have_count(len(rows))


def test_votes_for_a_player_who_left_are_marked(watch_reference):
    with watch_reference("sim-21", "#tick=464") as page:
        expect(page.locator("#result")).to_have_text("Nobody is ejected (skip 5, void 5)")
        votes = page.locator("#log [data-kind=vote]")
        expect(votes.first).to_have_text("276red voted for yellow (void)")
        expect(votes.nth(3)).to_have_text("291yellow voted for yellow (not counted)")
        page.keyboard.press(",")
        expect(page.locator("#ballots tr").first).to_have_text("red→yellow left")


def test_a_vote_that_passes_to_another_player_says_so(watch, reference):
    scene = json.loads(json.dumps(reference("sim-21")[1]))
    scene["meetings"][0]["ballots"][0] |= {"choice": "player", "target": 7}
    with watch("#tick=464", single_page(GAME.viewer, scene)) as page:
        expect(page.locator("#ballots tr").first).to_have_text("red→yellow counted for cyan")
