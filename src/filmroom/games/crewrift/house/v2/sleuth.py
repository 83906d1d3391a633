"""Sleuth, reading and speaking the league's chat."""

from filmroom.games.crewrift.house import sleuth
from filmroom.games.crewrift.house.v2.chat import LeagueChat


class Sleuth(LeagueChat, sleuth.Sleuth):
    """It plays, and weighs its vote, as the first Sleuth does."""
