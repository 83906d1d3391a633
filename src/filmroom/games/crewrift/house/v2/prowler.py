"""Prowler, reading and speaking the league's chat."""

from filmroom.games.crewrift.house import prowler
from filmroom.games.crewrift.house.v2.chat import LeagueChat


class Prowler(LeagueChat, prowler.Prowler):
    """It plays, and weighs its vote, as the first Prowler does."""
