"""The second house's chat: what it reads, what it says, and how its votes follow."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from filmroom.games.crewrift.colours import OLD, PRESENT
from filmroom.games.crewrift.house.v2.reading import Stance, read
from filmroom.games.crewrift.house.v2.wording import word
from filmroom.games.crewrift.kernel.state import EventKind
from filmroom.games.crewrift.replays.format import decode
from filmroom.games.crewrift.replays.history import history_of
from filmroom.games.crewrift.replays.timeline import Timeline
from filmroom.games.crewrift.replays.verification import verify
from filmroom.games.crewrift.tables.accusations import accusations
from tests.games.crewrift.house_v2 import MEANINGS, house_lines, roster
from tests.support import play, policy

COLOURS = tuple(colour.name for colour in PRESENT)
DEFENDS, SUSPECTS, WITNESSED = Stance
# Written for this test in the league's formats, and model-labelled. Gray speaks.
LINES = {
    "red sus: hanging about a vent, close to blue's body. vote red": {"red": SUSPECTS},
    "red sus: followed blue until they died": {"red": SUSPECTS},
    "vote red. red sus: they kept tailing me": {"red": SUSPECTS},
    "red sus: I saw them kill blue, stood over blue's body": {"red": WITNESSED},
    "red sus: just saw them vent. vote red": {"red": WITNESSED},
    "saw red, vote red": {"red": SUSPECTS},
    "body near the galley sus red": {"red": SUSPECTS},
    "blue's body is in the galley, red is sus": {"red": SUSPECTS},
    "Red and Pink are sus": {"red": SUSPECTS, "pink": SUSPECTS},
    "it was red": {"red": SUSPECTS},
    "red ran from me": {"red": SUSPECTS},
    "red left with blue": {"red": SUSPECTS},
    "I think red vented": {"red": SUSPECTS},
    "don't trust red": {"red": SUSPECTS},
    "red killed blue": {"red": WITNESSED},
    "blue was killed by red": {"red": WITNESSED},
    "red jumped out of the vent": {"red": WITNESSED},
    "red is sus, vented in the galley": {"red": WITNESSED},
    "red killed in front of me": {"red": WITNESSED},
    "red was with me": {"red": DEFENDS},
    "I was with red": {"red": DEFENDS},
    "red isn't sus": {"red": DEFENDS},
    "red didn't kill blue": {"red": DEFENDS},
    "do not vote red": {"red": DEFENDS},
    "it wasn't red": {"red": DEFENDS},
    "red is safe, pink vented": {"red": DEFENDS, "pink": WITNESSED},
    "vote pink not red": {"pink": SUSPECTS, "red": DEFENDS},
    "I never saw red vent": {},
    "did red kill blue?": {},
    "red, where were you?": {},
    "I saw red in the galley": {},
    "red was in the galley": {},
    "red reported the body": {},
    "found blue's body by a vent": {},
    "blue is dead": {},
    "blue got killed": {},
    "I was doing wires, gray is clear": {},
    "nothing to go on, I skip": {},
    "@0 vented, and I am bored": {},
    "HS1 Zk-red-sus-Q3": {},
}


@pytest.mark.parametrize(("text", "meaning"), LINES.items())
def test_a_line_is_read_as_it_was_meant(text, meaning):
    claims = read(text, COLOURS.index("gray"), COLOURS)
    assert {COLOURS[slot]: stance for slot, stance in claims} == meaning


def test_a_colour_of_two_words_is_not_taken_for_its_last():
    colours = tuple(colour.name for colour in OLD)
    assert read("Pale blue is sus", 0, colours) == ((colours.index("pale blue"), SUSPECTS),)


@given(st.lists(st.sampled_from([*" ".join(LINES).split(), *"@79'?.,é "])))
def test_any_text_gives_one_claim_at_most_for_each_other_player(words):
    for text in ("".join(words), " ".join(words)):
        slots = [claim.slot for claim in read(text, 0, COLOURS[:4])]
        assert len(slots) == len(set(slots))
        assert set(slots) <= {1, 2, 3}


def test_the_house_reads_its_own_lines_and_keeps_them_short():
    for text, colour, reason in house_lines(COLOURS):
        assert read(text, -1, COLOURS) == ((COLOURS.index(colour), MEANINGS[reason]),)
        assert len(text) <= 60  # a row holds about 26, less what wrapping wastes


def test_a_victim_is_never_named():
    assert not any("blue" in word("red", "left with blue", True, Random(n)) for n in range(20))


def test_no_body_is_spoken_of_at_a_meeting_without_one():
    lines = {word("red", "is sus", False, Random(seed)) for seed in range(20)}
    assert lines == {
        "red is sus, was seen acting odd",
        "red is sus, was seen acting odd near there",
    }


def filmed(replay):
    verified = verify(decode(replay))
    return verified, Timeline(history_of(verified).events, verified.setup)


def spoken(verified, timeline):
    """Each accepted line as (event, text, claims, the speaker's vote). A skip or no vote is -1."""
    seated = max(event.slot for event in timeline.of_kind(EventKind.JOIN)) + 1
    colours = tuple(colour.name for colour in verified.setup.colours[:seated])
    for event in timeline.of_kind(EventKind.MEETING_CALLED):
        ends = (
            other.tick for other in timeline.of_kind(EventKind.TALLY) if other.tick > event.tick
        )
        during = range(event.tick, next(ends, verified.last_tick) + 1)
        votes = {v.slot: v.target for v in timeline.of_kind(EventKind.VOTE) if v.tick in during}
        for line in timeline.of_kind(EventKind.CHAT):
            if line.tick in during:
                text = verified.replay.chats[line.value].text
                yield line, text, read(text, line.slot, colours), votes.get(line.slot, -1)


def real_replays(shared):
    patterns = ("episodes/real-*/replay", "captures/crewborg-*/*.bitreplay", "upstream/*.bitreplay")
    paths = sorted(path for pattern in patterns for path in (shared / "crewrift").glob(pattern))
    return [path.read_bytes() for path in paths if decode(path.read_bytes()).chats]


def test_real_accusations_name_the_player_whom_the_speaker_votes_for(shared):
    agreed = 0
    for replay in real_replays(shared):
        verified, timeline = filmed(replay)
        stored = {(r["tick"], r["slot"]): r["target_slot"] for r in accusations(verified, timeline)}
        killers = {kill.slot for kill in timeline.of_kind(EventKind.KILL)}
        for line, text, claims, vote in spoken(verified, timeline):
            accused = [claim.slot for claim in claims]
            assert bool(accused) == ("sus" in text)
            if accused and vote >= 0:
                assert accused == [vote], text
                agreed += 1
            assert all(slot in killers for slot, stance in claims if stance is WITNESSED), text
            # The warehouse has a reader of its own.
            assert [stored.get((line.tick, line.slot))] == (accused or [None]), text
    assert agreed >= 9


def votes_after(lines, version=2):
    """How five house crewmates vote when red presses the button, and it and green say these."""
    speaker = policy(f"""
        think_every = 1
        def start(self):
            self.lines = {lines!r}
        def play(self, view):
            return CallMeeting() if self.slot == 0 else None
        def meet(self, meeting):
            if self.lines and meeting.ticks_open % 10 == 0:
                return Say(self.lines.pop(0))
            return None if self.lines else Vote(None)
    """)
    played = play(
        [speaker, policy("pass"), speaker, *roster(version)[3:]],
        roles=["crew", "imposter", "imposter", *["crew"] * 5],
        maxTicks=400,
        messageCooldownTicks=10,
    )
    votes = filmed(played.replay)[1].of_kind(EventKind.VOTE)
    return [COLOURS[v.target] if v.target >= 0 else None for v in votes if v.slot >= 3][:5]


def test_the_house_follows_an_eyewitness():
    assert votes_after(["blue sus: I saw them vent. vote blue"]).count("blue") >= 4


@pytest.mark.parametrize(
    "lines",
    [
        ["blue sus: hanging about a vent. vote blue"],
        ["did blue vent?"],
        ["blue didn't kill anyone"],
        ["blue is sus"] * 5,
    ],
)
def test_the_house_skips_on_less_than_proof_where_the_first_house_voted(lines):
    assert votes_after(lines) == [None] * 5
    assert votes_after(lines, version=1) == ["blue"] * 5


def test_the_house_votes_for_the_accused_and_not_for_the_first_named():
    assert votes_after(["next to pink's body I saw blue vent"]).count("blue") >= 4
    assert votes_after(["pink was with me, blue vented"]).count("blue") >= 4


def test_an_imposter_answers_a_league_accusation_but_not_a_question():
    def answers(text):
        asker = policy(f"""
            def play(self, view):
                return CallMeeting()
            def meet(self, meeting):
                return Vote(None) if meeting.chat else Say({text!r})
        """)
        builds = [asker, roster(2)[0], *[policy("pass")] * 6]
        played = play(builds, roles=["crew", "imposter", *["crew"] * 5, "imposter"], maxTicks=400)
        return [chat.text for chat in decode(played.replay).chats if "red" in chat.text]

    [answer] = answers("blue sus: I saw them vent")
    assert read(answer, 1, COLOURS)[0].stance is not Stance.DEFENDS
    assert answers("where were you, blue?") == []
