import json

import pytest

# The index is one short of the game's own results.json here, and the results files are the judge.
MISSES_A_TASK_AT_A_LEAVE = ("sim-20-leaves-playing", "sim-44-crew-leave-headcount")


@pytest.fixture(scope="session")
def episodes(shared):
    """Each reference episode's entry in the index, with its folder."""
    index = json.loads((shared / "crewrift" / "index.json").read_text())["episodes"]
    assert len(index) == 50
    for episode in index:
        if episode["name"] in MISSES_A_TASK_AT_A_LEAVE:
            episode["rules"]["task"] += 1
    return {e["name"]: e | {"folder": shared / "crewrift" / "episodes" / e["name"]} for e in index}
