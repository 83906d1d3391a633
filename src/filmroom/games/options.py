"""What a game plug-in is opened with. `filmroom.games.protocol` exports these too."""

from filmroom.plugin.options import GameLaunch, GameOptions, ProcessSettings

__all__ = ["GameLaunch", "GameOptions", "ProcessSettings"]
