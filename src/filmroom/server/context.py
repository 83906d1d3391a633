"""What the routes share: the server's parts, who is calling, and how answers are written."""

import math
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, NamedTuple

from fastapi import Depends, Header, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel

from filmroom.platform.errors import UnauthorizedError
from filmroom.platform.local import LocalPlatform
from filmroom.platform.local.allowance import Allowance
from filmroom.platform.local.episode import FileRef
from filmroom.server.limits import RateLimiter
from filmroom.server.signed_links import SignedLinks


class OwnViewer(NamedTuple):
    """filmroom's viewer for the hosted game, as `Lab` hands it to the server.

    Attributes:
        bundle: The folder of its static files, with an `index.html`.
        data: Makes the JSON that the page fetches from `./episode-data`. It gets the episode's
            row as `episode.json` and the files that the viewing user may read, by their names in
            the runner's layout; so it cannot show what that user may not see.
    """

    bundle: Path
    data: Callable[[Mapping[str, bytes]], bytes]


@dataclass(frozen=True)
class ServerSettings:
    """What an operator may choose.

    Attributes:
        requests_per_minute: Per user, and per address for callers without a live token.
        queued_per_user: The most unfinished episodes that a user may have.
        link_seconds: How long addresses of files and viewer sessions last, at least.
        viewer: The default viewer, if filmroom has one for the game.
        needs_tokens: Whether links end with their user's last token. Off only for a server that
            a lab's owner starts for their own browser.
        weekly_credits: Each user's allowance. With None, episodes cost nothing.
        episode_credits: What one episode costs of that.
        session_seconds: How long a player's session lasts.
        empty_division: The name of a second division, above the first, that nobody is in.
    """

    requests_per_minute: int = 2400
    queued_per_user: int = 10_000
    link_seconds: float = 3600
    viewer: OwnViewer | None = None
    needs_tokens: bool = True
    weekly_credits: float | None = None
    episode_credits: float = 1.0
    session_seconds: int = 24 * 3600
    empty_division: str | None = None


@dataclass
class ServerParts:
    """One server's parts."""

    platform: LocalPlatform
    settings: ServerSettings
    closing: threading.Event = field(default_factory=threading.Event)

    def __post_init__(self) -> None:
        settings = self.settings
        self.limiter = RateLimiter(settings.requests_per_minute)
        self.links = SignedLinks(
            self.platform, settings.link_seconds, needs_token=settings.needs_tokens
        )

    def view(self, user: str, origin: str, *, same_origin: bool = False) -> LocalPlatform:
        """The platform as this user sees it. Links go straight to a bucket, or else back here."""

        def link(file: FileRef) -> str:
            seconds = math.ceil(self.links.expiry() - time.time()) + 1
            if not same_origin and (direct := self.platform.signed_url(file, seconds)):
                return direct
            grant = self.links.issue(user, "storage", file.episode_id, file.name)
            return f"{origin}/storage/{grant}/{file.episode_id}/{file.name}"

        chosen, weekly = self.settings, self.settings.weekly_credits
        allowance = None if weekly is None else Allowance(weekly, chosen.episode_credits)
        return self.platform.as_user(user, link, chosen.queued_per_user, allowance)


async def _parts(request: Request) -> ServerParts:
    parts: ServerParts = request.app.state.parts
    return parts


async def _origin(request: Request) -> str:
    return str(request.base_url).rstrip("/")


Server = Annotated[ServerParts, Depends(_parts)]
Origin = Annotated[str, Depends(_origin)]


async def _token(
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
    x_auth_token: Annotated[str | None, Header(include_in_schema=False)] = None,
) -> str | None:
    return bearer.credentials if bearer else x_auth_token


Token = Annotated[str | None, Depends(_token)]


def identify(request: Request, server: Server, token: Token) -> str | None:
    """The calling user, if any. The request counts against their rate limit, or the address's."""
    user = server.platform.tokens.user_of(token) if token else None
    server.limiter.admit(user or f"@{request.client.host if request.client else ''}")
    if token and user is None:
        raise UnauthorizedError("This token is unknown, revoked or expired.")
    return user


MaybeUser = Annotated[str | None, Depends(identify)]


async def _caller(server: Server, origin: Origin, user: MaybeUser) -> LocalPlatform:
    if user is None:
        raise UnauthorizedError("This server needs a token.")
    return server.view(user, origin)


Caller = Annotated[LocalPlatform, Depends(_caller)]
"""The platform as the calling user sees it. Routes that take it refuse callers without a token."""


def answer(*models: BaseModel, as_list: bool = False) -> Response:
    """One model or a list of them as JSON, without the fields that were never set."""
    text = ",".join(
        model.model_dump_json(exclude_unset=True, exclude_computed_fields=True) for model in models
    )
    return Response(f"[{text}]" if as_list else text, media_type="application/json")
