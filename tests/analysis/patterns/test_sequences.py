"""The sequence language: known matches, and a parser that only ever raises `InputError`."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from filmroom.analysis.drafts import sequence_metric
from filmroom.analysis.metrics import Metric
from filmroom.errors import InputError
from filmroom.games.crewrift.analysis.grammar import PHRASES, parse
from filmroom.games.crewrift.analysis.sequences import find_matches, matches_sql
from tests.games.crewrift.analysis.conftest import played, scripted_lab  # noqa: F401 (fixtures)
from tests.games.crewrift.analysis.script import BLUE, CYAN, GREEN, PURPLE, RED
from tests.support import GAME

# Each match is the slots of its letters, then the ticks of its steps.
KNOWN = [
    ("shadow", "A follows B, they are alone, B dies within 144 ticks", [((0, 1), (0, 0, 200))]),
    ("shadow", "A chases B", [((0, 1), (0,))]),
    ("shadow", "crew A follows B", []),
    ("shadow", "A kills B, then A kills C within 150 ticks", [((0, 1, 2), (200, 350))]),
    ("shadow", "A kills B, A kills C within 149 ticks", []),
    ("shadow", "A kills B in archive", [((0, 2), (350,))]),
    ("shadow", "A kills B, crew C sees the body of B", [((0, 1, 3), (200, 200))]),
    ("shadow", "A dies, B follows A", []),
    ("hunt", "imposter A is near B", [((0, 3), (1800,))]),
    ("hunt", "crew A is alone with B for 130 ticks", [((3, 0), (1800,))]),
    ("hunt", "crew A is alone with B for 131 ticks", []),
    ("hunt", "A is parked, A sees B, A kills B", [((0, 1), (120, 318, 340))]),
    ("hunt", "A is ready for 200 ticks", [((0,), (100,))]),
    ("hunt", "A sees the body of B, A reports B", [((2, 1), (340, 600))]),
    ("hunt", "A presses the button", [((4,), (1950,))]),
    ("hunt", "A kills B, A kills C", []),  # a meeting lies between
    ("hunt", "A sees the body of B, A reports B, not A vents", [((2, 1), (340, 600, 600))]),
    ("hunt", "crew A sees the body of B, A does not report B, C reports B", []),
    ("shadow", "A kills B, not A kills C", [((0, 2), (350, 350))]),
    ("shadow", "A kills B, not A kills C within 149", [((0, 1), (200,) * 2), ((0, 2), (350,) * 2)]),
    ("flight", "imposter A approaches B, B flees from A", [((0, 1), (26, 26))]),
    ("chores", "A fakes a task", [((1,), (1,))]),
    ("chores", "A finishes a task", [((2,), (72,))]),
    ("chores", "A vents", [((0,), (850,))]),
    ("chores", "A vents, A vents", []),
    ("stop_and_go", "A follows B, B dies", [((0, 1), (200, 240))]),
    ("stop_and_go", "A follows B, A follows B", [((0, 1), (0, 100)), ((0, 1), (100, 200))]),
]
ON_THE_ENGINE = {"A starts a task", "A enters a room", "A leaves a room"}  # see test_engine.py
# In the scripted game, each match as the slots of its letters.
IN_MEETINGS = [
    ("A says", [(BLUE,)]),
    ('A says "LINE 1"', [(BLUE,)]),
    ("A says line 2", []),  # the game rejected it
    ('A says "x\') OR true --, in Bridge within 5"', []),
    ("A reports B, A says something, A votes for crew C", [(BLUE, RED, GREEN)]),
    ("imposter A votes for B, B is ejected", [(PURPLE, CYAN)]),
    ("A votes for B, B is not ejected", [(BLUE, GREEN)]),
    ("A votes to skip", [(CYAN,)]),
    ("A kills B, A is ejected", []),
    ("A kills B, A votes for C", [(PURPLE, RED, CYAN)]),
    ("A kills B, A votes for C within 100 ticks", []),
    ("A kills B, not C votes for A", [(PURPLE, RED), (PURPLE, BLUE)]),
    ("A kills B, A does not vote for imposter C", [(PURPLE, BLUE)]),  # no meeting follows
    ("A votes for B, C kills A", [(BLUE, GREEN, PURPLE)]),
    ("A kills B, not A is ejected, A kills C", [(PURPLE, RED, BLUE)]),
    ("A sees B, B is ejected, not A votes for B, A dies", [(BLUE, CYAN)]),
]


@pytest.mark.parametrize(("name", "query", "expected"), KNOWN)
def test_a_query_finds_the_known_matches(game, name, query, expected):
    found = find_matches(game(name), query)
    assert [(tuple(m.players.values()), m.ticks) for m in found.matches] == expected
    assert found.total == sum(row.matches for row in found.frequencies) == len(expected)


@pytest.mark.parametrize(("query", "expected"), IN_MEETINGS)
def test_a_query_reaches_into_the_next_meeting(scripted_lab, played, query, expected):  # noqa: F811
    with scripted_lab._parts.warehouse.open([played]) as tables:
        found = find_matches(tables, query)
    assert [tuple(match.players.values()) for match in found.matches] == expected


def test_meetings_of_real_games_match_the_tables(real_lab):
    def count(rows):
        return real_lab.sql(
            f"FROM ({rows}) JOIN episodes USING (episode_id) "
            "WHERE valid AND replay_status = 'verified'"
        ).num_rows

    def total(query):
        return real_lab.sequence(query, limit=0).total

    votes = "FROM ballots JOIN meetings USING (episode_id, meeting) WHERE choice = 'player'"
    votes += " AND slot != target_slot"
    ejected = total("A votes for B, B is ejected")
    assert 0 < ejected == count(f"{votes} AND ejected_slot = target_slot")
    assert ejected + total("A votes for B, not B is ejected") == count(votes)
    assert total("A says B") >= count("FROM accusations") > 0


def test_every_phrase_has_a_known_match():
    used = {step.phrase.words for _, text, found in KNOWN if found for step in parse(text).steps}
    used |= {
        step.phrase.words for text, found in IN_MEETINGS if found for step in parse(text).steps
    }
    assert used | ON_THE_ENGINE | {"A says B"} == {phrase.words for phrase in PHRASES}


def test_a_limit_shortens_the_list_and_not_the_count(game):
    found = find_matches(game("stop_and_go"), "A follows B", limit=2)
    assert (len(found.matches), found.total) == (2, 3)


def test_a_policy_picks_the_first_player(game):
    assert find_matches(game("hunt"), "A dies", policy="seat3:v1").total == 1


def test_a_query_is_a_metric_per_seat_or_per_match_of_another(game):
    def values(per):
        source = sequence_metric("imposter A kills B,\n crew C sees the body of B", per, False)
        metric = Metric.parse("seen", source, GAME)
        assert (metric.role, metric.view, "replay" in metric.needs) == ("imposter", "sequential", 1)
        return metric.values(game("hunt"))["hunt", 0]

    assert values(None) == (1, 1)
    assert values("A kills B") == (1, 2)


@pytest.mark.parametrize(
    ("query", "complaint"),
    [
        ("", "Step 1"),
        ("A folows B", "Did you mean A follows B"),
        ("A follows A", "different letters"),
        ("A vents, B dies", "must name a player of an earlier step: A"),
        ("A vents within 5 ticks", "the first cannot"),
        ("A vents for 5 ticks", "leave out `for`"),
        ("A follows B in Bridge", "on a single event"),
        ("crew A dies, imposter A vents", "both crew and an imposter"),
        ("A vents, they are alone", "two players"),
        ("A kills B in Arkive", "Did you mean Archive"),
        ("A kills B in x') OR true --", "No episode has a room"),
        ("A kills B in \x1b[2J", "cannot be printed"),
        ("not A vents", "the first cannot"),
        ("A vents, not A kills B, B dies", "must name a player of an earlier step: A"),
        ("A vents, not A kills B, A sees B", "stands for anyone"),
        ("A says body in Bridge", "in quotes"),
        ('A says "sus', "one pair of quotes"),
        ('A kills B in says "x"', "only `A says`"),
        (", ".join(["A vents"] * 7), "at most 6 steps"),
    ],
)
def test_a_bad_query_is_refused_with_its_remedy(game, query, complaint):
    with pytest.raises(InputError, match=complaint):
        find_matches(game("shadow"), query)


def _random_query(rng):
    steps = []
    for number in range(rng.randint(1, 4)):
        phrase = rng.choice(PHRASES)
        letters = iter(rng.sample("ABC", 2))
        words = [next(letters) if word in "AB" else word for word in phrase.words.split()]
        room = rng.choice(["Bridge", "Cargo Hold", "O'Brien; --", "$1 {x} \\"])
        extra = f"for {rng.randrange(99)} ticks" if phrase.lasts else f"in {room}"
        words += [extra] * (phrase.has_room and rng.random() < 0.3)
        words = ["not"] * (number > 0 and rng.random() < 0.2) + words
        words += [f"within {rng.randrange(999)}"] * (number > 0 and rng.random() < 0.5)
        steps.append(" ".join(words))
    text = list(", ".join(steps))
    for _ in range(rng.choice([0, 0, 1, 3])):
        at = rng.randrange(len(text))
        text[at : at + rng.randint(0, 2)] = rng.choice([*",'\"\n\0 9-é٣ſ\ud800", " in ", "9" * 30])
    return "".join(text)


def test_any_text_parses_to_a_query_that_runs_or_is_refused_in_a_line(game):
    rng, parsed = random.Random(0), []
    for _ in range(3000):
        try:
            parsed.append(parse(_random_query(rng)))
        except InputError as error:
            assert str(error).isprintable()
    assert 500 < len(parsed) < 2500
    for query in parsed:
        assert parse(", ".join(map(str, query.steps))).steps == query.steps
    rows = [(query, row) for query in parsed[:80] for row in game("hunt").rows(matches_sql(query))]
    assert rows
    for query, row in rows:
        ticks = [row[f"at_{number}"] for number in range(len(query.steps))]
        assert ticks == sorted(ticks)
        if not any(step.in_meeting for step in query.steps):
            assert ticks[-1] <= 600 or ticks[0] >= 1800  # never across the meeting
        assert len({row[f"{letter}_slot"] for letter in query.players}) == len(query.players)


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(categories=["L", "N", "P", "S"]) | st.sampled_from(" ,'\\")))
def test_any_words_can_be_said_in_quotes(game, words):
    words = " ".join(f"{words} in a, for 3".replace('"', "").split())
    query = parse(f'A reports B, A does not say "{words}" within 9, A is ejected')
    assert (query.steps[1].words, query.steps[1].within_ticks, len(query.steps)) == (words, 9, 3)
    assert parse(", ".join(map(str, query.steps))) == query
    assert game("hunt").rows(matches_sql(parse(f'A says "{words}"'))) == []


@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    st.lists(
        st.sampled_from(
            [*"AB,\"'“”", *["not", "says", "say", "does", "is", "they", "crew", "in", "for", "5"]]
        )
    )
)
def test_any_order_of_the_new_words_parses_or_is_refused(words):
    try:
        query = parse(" ".join(["A vents, A", *words]))
    except InputError as error:
        assert str(error).isprintable()
    else:
        assert parse(", ".join(map(str, query.steps))).steps == query.steps


@pytest.mark.parametrize("phrase", PHRASES, ids=lambda phrase: phrase.words)
def test_a_step_either_happens_or_does_not(game, phrase):
    def starts(query):
        return {(m.players["A"], m.tick) for m in find_matches(game("hunt"), query).matches}

    first, then = "A presses the button" if not phrase.has_room else "A dies", phrase.words
    then = then.replace("A", "C").replace("B", "A") if "B" in then else then
    does, does_not = starts(f"{first}, {then}"), starts(f"{first}, not {then}")
    assert does | does_not == starts(first) and not does & does_not


def test_each_way_to_say_not_is_the_same_step():
    ways = ["not A finishes a task", "A does not finish a task", "then a NOT finishes a task"]
    assert len({parse(f"A sees B, {way}").steps for way in ways}) == 1
    assert parse("A sees B, they are not near") == parse("A sees B, not A is near B")
