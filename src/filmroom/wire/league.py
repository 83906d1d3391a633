"""Leagues, and who leads them."""

from uuid import UUID

from filmroom.wire.base import Shape


class LeagueGame(Shape):
    """The game that a league plays."""

    name: str
    coworld_name: str | None = None


class League(Shape):
    """A standing competition in one game."""

    id: str
    name: str
    game: LeagueGame


class Division(Shape):
    """One level of a league, with a leaderboard of its own."""

    id: str
    name: str
    level: int
    type: str
    hidden: bool
    league: League


class Standing(Shape):
    """A player's row on a leaderboard."""

    player_id: str
    score: float
    rounds_played: int
    rank: int | None = None
    player_name: str | None = None
    policy_label: str | None = None


class Named(Shape):
    """A player or a policy."""

    id: str
    name: str | None = None


class EnteredVersion(Shape):
    """The policy version of a membership."""

    id: UUID
    version: int
    policy: Named


class Membership(Shape):
    """A policy version's place in a division."""

    policy_version: EnteredVersion
    player: Named | None = None
    is_champion: bool | None = None
