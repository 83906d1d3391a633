"""Shepherd, reading and speaking the league's chat."""

from filmroom.games.crewrift.house import shepherd
from filmroom.games.crewrift.house.v2.chat import LeagueChat


class Shepherd(LeagueChat, shepherd.Shepherd):
    """It plays, and weighs its vote, as the first Shepherd does."""
