import json

import pytest

# Where the index contradicts the game's own output. It misses a task finished on the tick of a
# leave, which results.json counts, and accepts a ghost's line, which the state dump does not.
CORRECTIONS = {
    "sim-20-leaves-playing": {"task": 1},
    "sim-44-crew-leave-headcount": {"task": 1},
    "sim-26-physics-odd": {"chat": -1, "chat_rejected": 1},
}


@pytest.fixture(scope="session")
def episodes(shared):
    """Each reference episode's entry in the index, with its folder."""
    index = json.loads((shared / "crewrift" / "index.json").read_text())["episodes"]
    assert len(index) == 50
    for episode in index:
        for rule, change in CORRECTIONS.get(episode["name"], {}).items():
            episode["rules"][rule] += change
    return {e["name"]: e | {"folder": shared / "crewrift" / "episodes" / e["name"]} for e in index}
