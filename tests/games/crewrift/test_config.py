import json

import pytest

from filmroom import InputError
from filmroom.games.crewrift.config import GameConfig, playable_config
from tests.support import GAME


def test_aliases_win_and_a_count_switches_the_automatic_count_off():
    config = GameConfig.parse(
        {"buttonCalls": 1, "numberOfButtonCalls": 3, "imposterCount": 1, "novel": 1}
    )
    assert (config.button_calls, config.auto_imposter_count) == (3, False)
    assert GameConfig.parse({"imposterCount": 1, "imposterRatio": True}).imposters_among(9) == 3


def test_only_a_recorded_config_takes_the_values_from_before_its_keys_existed():
    old, new = GameConfig.parse({}, recorded=True), GameConfig.parse({})
    assert (old.game_info_ticks, old.button_resets_kill_cooldowns) == (0, True)
    assert (new.game_info_ticks, new.button_resets_kill_cooldowns) == (72, False)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"accel": 1.0}, "accel"),
        ({"closedRoster": 1}, "closedRoster"),
        ({"motionScale": 0}, "motionScale"),
        ({"slots": [{"role": "pilot"}]}, "pilot"),
        ({"slots": [{"name": "A"}]}, r"players\[\].name"),
        ({"players": [{"name": "A"}, {"name": "A"}]}, "same name"),
        ({"closedRoster": True}, "closedRoster needs"),
        ({"tokens": ["a"], "slots": [{"token": "b"}]}, "two different tokens"),
    ],
)
def test_what_the_game_refuses_is_refused_by_name(keys, cause):
    with pytest.raises(InputError, match=cause):
        GameConfig.parse(keys)


def test_the_built_in_variants_are_the_leagues(shared):
    for name, ours in GAME.setup.variants("croatoan").items():
        theirs = json.loads((shared / "crewrift" / "variants" / f"{name}.json").read_text())
        assert playable_config(ours).conditions() == playable_config(theirs).conditions(), name
        assert GAME.setup.pinned_roles(ours) == GAME.setup.pinned_roles(theirs)
