"""Leagues, and who leads them."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from filmroom.wire.base import Shape

SELECTION_REFUSED = "policy_selection_not_allowed"
"""The type of the 409 that a private batch gets for seating an `owner_visible` policy."""


class LeagueGame(Shape):
    """The game that a league plays."""

    name: str
    coworld_name: str | None = None
    coworld_id: str | None = None


class League(Shape):
    """A standing competition in one game."""

    id: str
    name: str
    game: LeagueGame
    commissioner_config: dict[str, Any] | None = None
    disabled_at: datetime | None = None


class Division(Shape):
    """One level of a league, with a leaderboard of its own."""

    id: str
    name: str
    level: int
    type: str
    hidden: bool
    league: League
    archived_at: datetime | None = None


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
    division: Named | None = None


class SelectionAccess(Shape):
    """Which batches may seat a policy: any, or only those that its owner can see."""

    selection_scope: Literal["any_request", "owner_visible"]
