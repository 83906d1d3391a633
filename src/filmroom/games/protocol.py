"""What a game plug-in must and may provide."""

from filmroom.plugin.options import GameLaunch, GameOptions
from filmroom.plugin.protocol import (
    EpisodeEvidence,
    Game,
    KnobSpec,
    PlayedEpisode,
    PolicyCaller,
    Reconstruction,
    ReplayReport,
    ReplayStatus,
)
from filmroom.wire.jobs import EpisodeJob, KnobValue, PolicyBuild

__all__ = [
    "EpisodeEvidence",
    "EpisodeJob",
    "Game",
    "GameLaunch",
    "GameOptions",
    "KnobSpec",
    "KnobValue",
    "PlayedEpisode",
    "PolicyBuild",
    "PolicyCaller",
    "Reconstruction",
    "ReplayReport",
    "ReplayStatus",
]

# The names under which the first release had these.
Evidence, Referee = EpisodeEvidence, PolicyCaller
