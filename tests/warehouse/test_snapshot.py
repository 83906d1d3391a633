"""Snapshots, and the views that are made only when a query names them."""

import pytest

from filmroom import InputError
from filmroom.warehouse.snapshot import Follower, Layer, Snapshot
from tests.support import episode_row, results, write_episode


def add(lab, folder, policy, **fields):
    row = episode_row([f"{policy}:v1"] * 8, **fields)
    lab.import_episodes(write_episode(folder / policy, row, results()), on_conflict="replace")
    return row["id"]


def seated(snapshot, ids=None):
    with snapshot.open(ids) as tables:
        return dict(tables.tuples("SELECT DISTINCT episode_id, policy FROM seats"))


def test_a_snapshot_stays_as_it_was_while_episodes_are_added_and_removed(lab, tmp_path):
    follower, first = Follower(lab._parts.warehouse), add(lab, tmp_path, "a")
    before = Snapshot(Layer(follower.now()))
    assert follower.now() is follower.now()
    second = add(lab, tmp_path, "b")
    assert seated(Snapshot(Layer(follower.now()))) == {first: "a:v1", second: "b:v1"}
    lab._parts.warehouse.commit([], [first])
    assert seated(Snapshot(Layer(follower.now()))) == {second: "b:v1"}
    assert seated(before) == {first: "a:v1"} and list(before.entries()) == [first]


def test_the_later_layer_wins_and_what_is_hidden_cannot_be_asked_for(lab, open_lab, tmp_path):
    other = open_lab(tmp_path / "other")
    shared, hidden = add(lab, tmp_path, "a"), add(lab, tmp_path, "b")
    add(other, tmp_path, "c", id=shared)
    layers = (Layer(Follower(each._parts.warehouse).now(), {hidden}) for each in (lab, other))
    snapshot = Snapshot(*layers)
    assert seated(snapshot) == seated(snapshot, [shared, hidden]) == {shared: "c:v1"}
    assert (snapshot.source_of(shared), snapshot.source_of(hidden)) == (
        other._parts.warehouse,
        None,
    )


def test_every_table_is_the_warehouses_less_what_the_layer_leaves_out(real_lab):
    warehouse, ours = real_lab._parts.warehouse, "crewborg-aaln:v1"
    [[hidden]] = real_lab.sql("SELECT min(episode_id) FROM traces").to_pydict().values()
    listing = Follower(warehouse).now()
    names = [name for name in real_lab.sql("SHOW TABLES")["name"].to_pylist() if name[0] != "_"]
    assert "trace_events" in names
    for traced in (ours, "nobody"):
        with Snapshot(Layer(listing, {hidden}, [traced])).open() as tables:
            for name in names:
                own = (
                    "(episode_id, slot) IN (SELECT (episode_id, slot) FROM seats WHERE $2 = policy)"
                )
                test = own if name.startswith("trace") else "$2 = $2"
                query = f"SELECT count(*) FROM {name}"
                expected = real_lab.sql(
                    f"{query} WHERE episode_id != $1 AND {test}", [hidden, traced]
                )
                assert tables.query(query) == expected, name


def test_a_query_finds_tables_that_it_does_not_spell_out(real_lab):
    assert real_lab.sql("FROM query_table('epi' || 'sodes')").num_rows == 50
    assert (
        real_lab.sql("FROM information_schema.columns WHERE column_name = 'choice'").num_rows == 1
    )
    with pytest.raises(InputError, match="ballots"):
        real_lab.sql("FROM balots")
