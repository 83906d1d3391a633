"""What the loop asks of a hosted platform, beyond playing. `loop.hosted` has the answers."""

from typing import NamedTuple, Protocol

from filmroom.errors import FilmroomError
from filmroom.loop.credit_forecast import CreditForecast
from filmroom.policies.version import PolicyVersion

INCLUDE_THEM = "To include such rivals, set hosted.private = false, which shows batches to all."


class CreditsError(FilmroomError):
    """The next batch cannot be paid for. Nothing is lost, and the same call resumes.

    Attributes:
        reason: Why, as a clause.
        resume_at: The time of the next refill, if that is what the work waits for.
    """

    def __init__(self, reason: str, resume_at: str | None = None) -> None:
        super().__init__(f"Paused, because {reason}.")
        self.reason, self.resume_at = reason, resume_at


class RivalRefusedError(FilmroomError):
    """A pinned rival may not sit in a private batch. It is left out of fields from now on."""


class Leaders(NamedTuple):
    """The top of a leaderboard, and the labels of those that had to be passed over."""

    versions: list[PolicyVersion]
    left_out: list[str]


class LeagueRules(Protocol):
    """What a league plays, and whom it lets a lab play against."""

    @property
    def id(self) -> str:
        """What `coworld submit` knows the league by."""
        ...

    @property
    def variant(self) -> str | None:
        """The league's own variant, if that can be found out."""
        ...

    @property
    def is_team_server(self) -> bool:
        """Whether this is a filmroom server, whose engine may score otherwise than the league."""
        ...

    def leaders(self, count: int) -> Leaders:
        """The best of other people's champions that the lab's batches may seat."""
        ...

    def refuses(self, version: PolicyVersion, *, ask: bool = True) -> bool:
        """Whether the lab's batches may not seat it. Without `ask`, only if one was refused."""
        ...


class Spending(Protocol):
    """The credits of the campaign under way."""

    def forecast(self, episodes: int) -> CreditForecast:
        """What that many more episodes would cost."""
        ...

    def episodes_bought(self) -> int:
        """How many episodes its batches hold."""
        ...

    def require_same_player(self) -> None:
        """Stops a campaign that would go on as someone who cannot see its private batches."""
        ...

    def affordable(self, fewest: int) -> int | None:
        """How many more episodes the cap allows, if any applies. `fewest` holds until priced."""
        ...
