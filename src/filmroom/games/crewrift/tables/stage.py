"""The former name of `trajectories`."""

from filmroom.games.crewrift.tables.trajectories import Trajectories as Stage

__all__ = ["Stage"]
