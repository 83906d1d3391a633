"""What a game plug-in must and may provide."""

from filmroom.plugin.options import GameLaunch, GameOptions
from filmroom.plugin.protocol import (
    Evidence,
    Game,
    KnobSpec,
    PlayedEpisode,
    Reconstruction,
    Referee,
    ReplayReport,
    ReplayStatus,
)
from filmroom.wire.jobs import EpisodeJob, KnobValue, PolicyBuild

__all__ = [
    "EpisodeJob",
    "Evidence",
    "Game",
    "GameLaunch",
    "GameOptions",
    "KnobSpec",
    "KnobValue",
    "PlayedEpisode",
    "PolicyBuild",
    "Reconstruction",
    "Referee",
    "ReplayReport",
    "ReplayStatus",
]
