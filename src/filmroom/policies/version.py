"""One version of a policy."""

from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from filmroom.wire.episodes import PolicyParticipant
from filmroom.wire.ids import derive_id
from filmroom.wire.jobs import PolicyBuild

HOUSE = "house"
"""The user who owns the policies that come with a game."""


@dataclass(frozen=True)
class PolicyVersion:
    """One immutable version of a policy."""

    id: UUID
    name: str
    version: int
    owner: str
    build: PolicyBuild

    @property
    def label(self) -> str:
        """`name:vN`."""
        return f"{self.name}:v{self.version}"

    def in_seat(self, seat: int) -> PolicyParticipant:
        """The version as an episode's row lists it. It is cached, as a page of rows needs 1,600."""
        if seat not in self._in_seat:
            self._in_seat[seat] = PolicyParticipant(
                kind="policy",
                position=seat,
                policy_version_id=self.id,
                policy_id=self.policy_id,
                policy_name=self.name,
                version=self.version,
                player_name=self.owner,
            )
        return self._in_seat[seat]

    @cached_property
    def _in_seat(self) -> dict[int, PolicyParticipant]:
        return {}

    @cached_property
    def policy_id(self) -> UUID:
        """The id that all versions of this name share."""
        return derive_id("policy", self.name)
