"""The unit of independence."""

from collections import defaultdict

import duckdb

from filmroom.analysis.clusters import clusters_of
from filmroom.warehouse.store import Tables

EPISODES = [
    ("alone", None, None, None),
    ("arm 1", "block 1", None, "replay 1"),
    ("arm 2", "block 1", None, "replay 2"),
    ("copy 1", None, None, "replay 3"),
    ("copy 2", None, None, "replay 3"),
    ("chain 1", "block 2", "game 1", "replay 4"),
    ("chain 2", "block 4", "game 1", "replay 5"),
    ("chain 3", "block 4", "game 2", "replay 6"),
    ("chain 4", "block 3", "game 2", "replay 7"),
]


def test_a_block_and_the_repeats_of_its_games_are_one_cluster():
    with duckdb.connect() as connection:
        columns = "episode_id TEXT, block TEXT, repeat_digest TEXT, replay_digest TEXT"
        connection.execute(f"CREATE TABLE episodes ({columns})")
        connection.executemany("INSERT INTO episodes VALUES (?, ?, ?, ?)", EPISODES)
        members = defaultdict(list)
        for episode_id, cluster in clusters_of(Tables(connection)).items():
            members[cluster].append(episode_id)
    assert list(members.values()) == [
        ["alone"],
        ["arm 1", "arm 2"],
        ["copy 1", "copy 2"],
        ["chain 1", "chain 2", "chain 3", "chain 4"],
    ]
