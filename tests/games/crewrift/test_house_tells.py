"""Nothing in the house's wording or timing says which role a player has."""

import pytest

from filmroom.games.crewrift.house.v2.wording import LINES, NOTHING_TO_SAY
from tests.games.crewrift.house_tells import best_tell, imposter_shares, meetings_of
from tests.games.crewrift.house_v2 import roster

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def turns():
    return meetings_of(roster(2), range(1000, 1200))[0]


def test_both_roles_use_every_phrase_about_as_often_as_they_speak(turns):
    shares = {phrase: ours / said for phrase, (ours, said) in imposter_shares(turns).items()}
    phrases = {line.format("X") for lines in LINES.values() for line in lines} | {*NOTHING_TO_SAY}
    chance = sum(turn.is_imposter for turn in turns) / len(turns)
    assert shares == pytest.approx(dict.fromkeys(phrases, chance), abs=0.2)


def test_no_count_or_time_tells_the_roles_apart(turns):
    assert best_tell(turns)[1] < 0.56


def test_the_same_measures_catch_the_first_house():
    turns, _ = meetings_of(roster(1), range(1000, 1040))
    imposters, said = imposter_shares(turns)["X is sus"]
    assert imposters == said > 10
    assert best_tell(turns)[1] > 0.6
