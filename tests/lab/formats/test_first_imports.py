"""Episodes as the first release imported them keep their ids, and are put right when asked."""

import json
import shutil

from filmroom._util.files import digest_of
from filmroom.warehouse.parts import read_index, seal
from tests.support import results, write_episode
from tests.warehouse.test_identity import column, league_record, numbered, table, winners


def as_first_released(lab):
    """Takes out of the lab's indexes and records all that the first release did not write."""
    for part in (lab.root / ".filmroom/warehouse/parts").iterdir():
        seal(part, {key: entry[:4] for key, entry in read_index(part).items()})
    (lab.root / ".filmroom/evidence/tables/.imports.json").unlink(missing_ok=True)
    lab._parts.warehouse._indexes.clear()


def test_a_league_game_stored_twice_is_reported_and_joined_under_an_old_id(lab, tmp_path):
    fetched = write_episode(tmp_path, league_record(), results())
    evidence, ids = lab.root / ".filmroom/evidence", [f"ep_{digest_of(n)[:24]}" for n in range(2)]
    assert lab.status().episodes == 0
    lab.import_episodes(*[shutil.copytree(fetched, evidence / key) for key in ids])
    as_first_released(lab)
    assert lab.import_episodes(fetched).imported == 0
    assert "An earlier filmroom read 2" in lab.survey().warnings[0]
    assert "count more than once" in lab.doctor()[-1].detail
    lab.import_episodes(evidence, on_conflict="replace")
    [kept] = column(lab, "SELECT episode_id FROM episodes")
    assert kept in ids and json.loads((evidence / kept / "results.json").read_text()) == results()
    assert {each.state for each in lab.doctor()} == {"ok"}


def test_a_stored_table_keeps_its_games_from_a_new_run_with_the_same_numbers(lab, tmp_path):
    lab.import_episodes(monday := table(tmp_path / "monday.csv", numbered("ccci")))
    as_first_released(lab)
    assert lab.import_episodes(table(tmp_path / "tuesday.csv", numbered("ccic"))).imported == 4
    again = lab.import_episodes(monday)
    assert (again.imported, again.warnings, len(winners(lab))) == (0, [], 8)
    assert {"1", "2", "3", "4"} <= set(column(lab, "SELECT episode_id FROM episodes"))
