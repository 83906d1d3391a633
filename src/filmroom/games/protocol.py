"""What a game plug-in must and may provide."""

from filmroom.plugin.engine import (
    Engine,
    PlayedEpisode,
    PlayerConnection,
    PolicyCaller,
    ProcessEngine,
    VersionedEngine,
)
from filmroom.plugin.knobs import KnobSpec
from filmroom.plugin.options import GameLaunch, GameOptions
from filmroom.plugin.protocol import EpisodeEvidence, Game, Reconstruction
from filmroom.plugin.replay_reader import ReplayReader, ReplayReport, ReplayStatus
from filmroom.plugin.setup import GameSetup
from filmroom.plugin.viewer import EpisodeTables, Viewer
from filmroom.wire.jobs import EpisodeJob, KnobValue, PolicyBuild

__all__ = [
    "Engine",
    "EpisodeEvidence",
    "EpisodeJob",
    "EpisodeTables",
    "Evidence",
    "Game",
    "GameLaunch",
    "GameOptions",
    "GameSetup",
    "KnobSpec",
    "KnobValue",
    "PlayedEpisode",
    "PlayerConnection",
    "PolicyBuild",
    "PolicyCaller",
    "ProcessEngine",
    "Reconstruction",
    "Referee",
    "ReplayReader",
    "ReplayReport",
    "ReplayStatus",
    "VersionedEngine",
    "Viewer",
]

Evidence = EpisodeEvidence
"""An older name of `EpisodeEvidence`."""
Referee = PolicyCaller
"""An older name of `PolicyCaller`."""
