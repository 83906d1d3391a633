"""Each engine plays its golden games byte for byte, in every release.

If one of these fails, a change has altered play. Undo it, or confine it to a new engine in
`engines.py` and add that engine's games. Never edit a digest.
"""

import hashlib
import json
from pathlib import Path

import pytest

from filmroom.games.crewrift.engines import ENGINES
from filmroom.wire.jobs import EpisodeJob, SeatJob
from tests.support import GAME, PlainCaller

# By version, and then by map, variant and seed: the start of the replay's SHA-256.
GOLDEN = json.loads(Path(__file__).with_name("golden.json").read_text())


def replay_of(version, game):
    map_name, variant, seed = game.split()
    house = list(GAME.engine.house_of(version).items())
    seats = [SeatJob(policy=name, build=build) for name, build in house * 2]
    config = GAME.setup.variants(map_name)[variant]
    job = EpisodeJob(game="crewrift", config=config, seed=int(seed), seats=seats, version=version)
    return GAME.engine.play(job, PlainCaller()).replay


def digest(data):
    return hashlib.sha256(data).hexdigest()[:16]


@pytest.mark.parametrize("map_name", ["lantern", "croatoan"])
@pytest.mark.parametrize("version", GOLDEN["replays"])
def test_golden_games(version, map_name, request):
    if map_name == "croatoan":
        request.getfixturevalue("shared")
    pinned = {g: d for g, d in GOLDEN["replays"][version].items() if g.startswith(map_name)}
    assert {game: digest(replay_of(version, game)) for game in pinned} == pinned != {}


@pytest.mark.parametrize("version", GOLDEN["frames"])
def test_golden_frames(version):
    """What a process policy is shown decides its play. The opening is left to its library."""
    frames = list(GAME.engine.frames(replay_of(version, "lantern crewrift-prime 0"), 0)[1])
    assert digest(b"".join(frames[1:])) == GOLDEN["frames"][version]


@pytest.mark.parametrize("engine", [engine.name for engine in ENGINES])
def test_every_engine_has_golden_games_and_its_house_keeps_its_hashes(engine):
    assert len(GOLDEN["replays"][engine]) >= 20
    house = {name: build.digest for name, build in GAME.engine.house_of(engine).items()}
    assert house == GOLDEN["house"][engine]
