"""The second house's chat against the public league players' own parsers and templates."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from filmroom.games.crewrift.colours import OLD, PRESENT
from filmroom.games.crewrift.house import casebook
from filmroom.games.crewrift.house.v2.reading import Stance, read
from tests.games.crewrift.house_v2 import MEANINGS, house_lines

COLOURS = tuple(colour.name for colour in PRESENT)
FOLDERS = {
    "crewborg": "coworld-crewrift/players/crewborg",
    "aaln": "coworld-crewrift/players/crewborg-aaln",
    "lab": "player_labs/crewrift_lab",
}
# Each script defines `answer`, which is called on every case in the player's interpreter.
FRAME = """
import json, sys
sys.path.insert(0, sys.argv[1])
colours, cases = json.load(sys.stdin)
{script}
print(json.dumps([answer(case) for case in cases]))
"""
BELIEF = """
from {package}.types import Belief, ChatEvent, PlayerEvent, PlayerRecord
def belief_with(*texts):
    belief = Belief()
    belief.roster.update((colour, PlayerRecord(color=colour)) for colour in colours)
    belief.chat_log.extend(ChatEvent(tick=1, speaker_color=None, text=text) for text in texts)
    return belief
"""
PACKAGES = {"crewborg": "crewborg", "lab": "crewrift.crewborg"}
CREWBORG_READS = """
from crewborg.strategy.social_evidence import update_social_evidence
def answer(text):
    update_social_evidence(belief := belief_with(text))
    records = belief.roster.values()
    return {
        "accused": [record.color for record in records if record.times_accused],
        "defended": [record.color for record in records if record.times_defended],
    }
"""
LAB_READS = """
from crewrift.crewborg.strategy.meeting.chat_evidence import parse_claims
def answer(text):
    belief = belief_with(text)
    return sorted([c.target_color, c.claim_type] for c in parse_claims(belief, belief.chat_log[0]))
"""
AALN_READS = """
from players.crewrift.crewborg.strategy.meeting.social import has_evidence_context, parse_stances
def answer(text):
    return {"stances": parse_stances(None, text), "evidence": has_evidence_context(text)}
"""
ACCUSES = """
from {package}.strategy.meeting.accusation import build_accusation, fabricate_accusation
def answer(kinds):
    belief = belief_with()
    belief.roster["blue"].life_status, belief.roster["blue"].death_seen_tick = "dead", 30
    belief.roster["red"].events.extend(
        PlayerEvent(kind=kind, start_tick=0, end_tick=30, target_color="blue", min_dist=1)
        for kind in kinds
    )
    return (build_accusation if kinds else fabricate_accusation)(belief, "red")
"""
AALN_ACCUSES = """
from players.crewrift.crewborg.modes.attend_meeting import AttendMeetingMode
def answer(announce):
    return AttendMeetingMode._deterministic_chat_text(None, None, "red", announce=announce)
"""
EVIDENCE = ("kill", "vent_use", "tailing_self", "proximity", "near_body", "vent")


def ask(player, script, cases):
    """Runs a script beside a player's source, in an empty environment, so no model is called."""
    folder, python = map(os.environ.get, ("FILMROOM_TEST_PLAYERS", "FILMROOM_TEST_PLAYERS_PYTHON"))
    if not folder or not python:
        pytest.skip("needs FILMROOM_TEST_PLAYERS and FILMROOM_TEST_PLAYERS_PYTHON")
    if player in PACKAGES:
        script = (BELIEF + script).replace("{package}", PACKAGES[player])
    ran = subprocess.run(
        [python, "-B", "-c", FRAME.format(script=script), Path(folder, FOLDERS[player])],
        input=json.dumps([COLOURS, cases]),
        env={},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout)


def readings(player, script):
    """Every house line's colour and reason, with what the player made of it."""
    lines = house_lines(COLOURS)
    answers = ask(player, script, [text for text, _, _ in lines])
    return [(*line[1:], answer) for line, answer in zip(lines, answers, strict=True)]


def test_crewborg_reads_every_house_line():
    for colour, reason, answer in readings("crewborg", CREWBORG_READS):
        stance = "defended" if MEANINGS[reason] is Stance.DEFENDS else "accused"
        assert answer == {"accused": [], "defended": []} | {stance: [colour]}, reason


def test_the_labs_templates_read_every_house_accusation():
    # Without spaCy it reads no defence, however worded.
    kinds = {
        casebook.KILLED: ["accusation", "kill"],
        casebook.VENTED: ["accusation", "vent"],
        casebook.CLEAR: [],
    }
    for colour, reason, answer in readings("lab", LAB_READS):
        assert answer == [[colour, kind] for kind in kinds.get(reason, ["accusation"])], reason


def test_aaln_reads_every_house_line_about_a_colour_that_it_knows():
    known = {colour.name for colour in OLD}
    for colour, reason, answer in readings("aaln", AALN_READS):
        accuses = MEANINGS[reason] is not Stance.DEFENDS
        stances = [[colour, "accuse" if accuses else "defend"]] if colour in known else []
        assert answer == {"stances": stances, "evidence": accuses}, reason


def evidence_sets():
    return [[kind for n, kind in enumerate(EVIDENCE) if bits >> n & 1] for bits in range(64)]


@pytest.mark.parametrize("player", PACKAGES)
def test_the_house_reads_every_accusation_that_a_crewborg_builds(player):
    cases = evidence_sets()
    for kinds, text in zip(cases, ask(player, ACCUSES, cases), strict=True):
        stance = Stance.WITNESSED if {"kill", "vent_use"} & set(kinds) else Stance.SUSPECTS
        assert read(text, 2, COLOURS) == ((0, stance),), text


def test_the_house_reads_both_of_aalns_lines():
    # It says "saw" on strong suspicion too, so the word alone is no proof.
    lines = ask("aaln", AALN_ACCUSES, [True, False])
    assert [read(text, 2, COLOURS) for text in lines] == [((0, Stance.SUSPECTS),), ()]
