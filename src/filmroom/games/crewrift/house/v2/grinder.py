"""Grinder, reading and speaking the league's chat."""

from filmroom.games.crewrift.house import grinder
from filmroom.games.crewrift.house.v2.chat import LeagueChat


class Grinder(LeagueChat, grinder.Grinder):
    """It plays, and weighs its vote, as the first Grinder does."""
