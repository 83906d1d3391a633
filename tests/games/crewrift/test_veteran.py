"""The example beside the starter plays every published config, and is the version on record."""

import re

import pytest

from filmroom.policies.folders import read_builtin_policy
from tests.docs.test_docs import DOCS
from tests.support import GAME, house_roster, play

VETERAN = read_builtin_policy(GAME.setup.starter_folder() / "policies/veteran")


@pytest.mark.parametrize("variant", GAME.setup.variants(None))
def test_it_does_tasks_and_votes_in_time(variant):
    config = GAME.setup.variants(None)[variant]
    games = [play([*[VETERAN] * 6, *house_roster(2)], seed=seed, **config) for seed in range(3)]
    own = {key: sum(sum(g.results[key][:6]) for g in games) for key in ("tasks", "vote_timeout")}
    assert own["tasks"] > 0 == own["vote_timeout"]


def test_its_record_in_the_manual_is_that_of_these_files(lab):
    """After a change to the policy, measure it again."""
    assert (
        lab.add_policy("policies/veteran").build.digest[:12] in (DOCS / "champion.md").read_text()
    )


def test_it_can_be_named_as_an_opponent_and_played_head_to_head(lab, open_lab):
    settings = lab.root / "filmroom.toml"
    text = settings.read_text().replace("seats = 4", "seats = 6")
    settings.write_text(re.sub("opponents = .*", 'opponents = ["veteran"]', text))
    done = open_lab(lab.root).run_eval(episodes=4, seed=1)
    [overall], (crew, imposter) = done.head_to_head, done.results
    assert (overall.games, overall.wins) == (4, crew.wins // 6 + imposter.wins // 2)
    assert lab.run_eval(episodes=4, seed=1).head_to_head == []
