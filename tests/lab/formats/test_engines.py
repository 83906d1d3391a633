"""A lab stays on its engine, and with its house, until a new campaign moves it."""

import shutil
import tarfile
from pathlib import Path

import pytest

from filmroom import FilmroomError, InputError, Lab
from filmroom._util.system import tell_once

FIRST, NEWEST = "builtin-23e19f401163", "builtin-3"


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("lab-1.tar.xz")) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    return tmp_path / "lab"


def versions(lab, batch_ids):
    query = "SELECT DISTINCT game_version FROM episodes WHERE list_contains(?, batch_id)"
    return lab.sql(query, [batch_ids])[0].to_pylist()


def evaluated(lab):
    return versions(lab, lab.run_eval("champion", episodes=1, seed=5).batch_ids)


def registered(lab, name, **options):
    change = {"variants": [{"knobs": {"vote_bar": 0.5}}]}
    parts = {"pattern": "Seen.", "mechanism": "Why.", "change": change}
    lab.new_hypothesis(name, parts | {"prediction": {"null": "None."}, "data": {"episodes": 2}})
    return lab.register(name, **options)


def add_settings(root, text):
    path = root / "filmroom.toml"
    path.write_text(f"{text}\n{path.read_text()}")


def test_a_stored_lab_plays_its_stored_game_again_even_in_a_fresh_clone(open_lab, stored):
    game = "SELECT block, replay_digest, game_version FROM episodes WHERE purpose = 'eval'"
    with Lab(stored) as lab:
        before = lab.sql(game).to_pylist()
    shutil.rmtree(stored / ".filmroom")
    lab = open_lab(stored)
    lab.run_eval("champion", episodes=1, seed=1, trace=1)
    assert lab.sql(game).to_pylist() == before and before[0]["game_version"] == FIRST


@pytest.mark.slow
def test_a_new_campaign_moves_on_and_leaves_old_tests_and_house_names_as_they_were(
    open_lab, stored
):
    lab = open_lab(stored)
    registered(lab, "old")
    new = registered(lab, "new", new_campaign=True)
    assert [*new.design.lineups["house"].opponents] == ["grinder:v1", "sleuth:v1"]
    assert lab.policy("sleuth:v2").owner == "house"
    for name, engine in (("old", FIRST), ("new", NEWEST)):
        query = "SELECT DISTINCT game_version FROM episodes WHERE purpose = ?"
        assert lab.sql(query, [f"test {lab.test(name).number}"])[0].to_pylist() == [engine]
    assert evaluated(open_lab(stored)) == [NEWEST]


def test_the_settings_can_hold_a_lab_on_an_engine(open_lab, stored):
    add_settings(stored, f'engine = "{FIRST}"')
    lab = open_lab(stored)
    registered(lab, "new", new_campaign=True)
    assert evaluated(lab) == [FIRST]


def test_a_new_lab_is_on_the_newest_and_a_delay_is_a_version_of_its_own(lab, open_lab):
    assert (evaluated(lab), lab.policy("sleuth").label) == ([f"{NEWEST}+delay.0.2"], "sleuth:v2")
    settings = lab.root / "filmroom.toml"
    settings.write_text(settings.read_text().replace("delay_ticks = [0, 2]", ""))
    prompt = open_lab(lab.root)
    assert evaluated(prompt) == [NEWEST]
    assert len(set(prompt.sql("SELECT replay_digest FROM episodes")[0].to_pylist())) == 2
    assert "2 game versions" in prompt.survey(pool=True).warnings[0]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('engine = "builtin-99"', "there is no engine 'builtin-99'"),
        ("eval.delay_ticks = [3, 1]", "in that order"),
        ("eval.delay_ticks = [0, 49]", "from 0 to 48"),
        ('engine = "builtin-2"\nprocess.command = "server"', "is for the built-in engine"),
    ],
)
def test_settings_that_cannot_hold_are_refused(tmp_path, keys, words):
    (tmp_path / "filmroom.toml").write_text(f'game = "crewrift"\n{keys}\n')
    with pytest.raises(InputError, match=words):
        Lab(tmp_path)


def test_a_lab_on_a_later_engine_asks_for_an_upgrade(lab, open_lab):
    (lab.root / "record/engines").write_text("builtin-99\n")
    with pytest.raises(FilmroomError, match="upgrade filmroom"):
        open_lab(lab.root).run_eval(episodes=1)


def test_a_starter_lab_that_is_moved_off_the_engine_opens_with_a_warning(lab, open_lab, caplog):
    tell_once.cache_clear()
    settings = lab.root / "filmroom.toml"
    settings.write_text(settings.read_text().replace('"local"', '"http://127.0.0.1:9"'))
    assert open_lab(lab.root).server_url and "`eval.delay_ticks` is for the built" in caplog.text
