"""The pages on a team server: signing in, and what each user may see."""

import time
from pathlib import Path

from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from filmroom.lab.parts import LabParts
from filmroom.platform.local.tokens import SESSION_PREFIX
from filmroom.policies.version import HOUSE
from filmroom.server.context import ServerParts
from filmroom.warehouse.snapshot import Layer, Listing, Snapshot
from filmroom.web.app import create_pages
from filmroom.web.pages import Form, page
from filmroom.web.site import OWNER, LabView, Site
from filmroom.web.team_games import TeamGames

_BAD_TOKEN = "That token is unknown, revoked or expired."


class TeamPages:
    """A lab's pages for its server. The lab is opened again, so that its workers are its own.

    Args:
        root: The lab's folder.
        plays: Whether this machine plays episodes, and so what-ifs.
    """

    def __init__(self, root: Path, *, plays: bool = True) -> None:
        self._site = Site(LabParts(root))
        self._site.forks.plays &= plays
        self._games: TeamGames | None = None

    def close(self) -> None:
        if self._games:
            self._games.close()
        self._site.close()

    def app_for(self, server: ServerParts) -> FastAPI:
        """The application that answers beside that server's routes."""
        site = self._site
        games = self._games = TeamGames(site.lab, server.platform)
        # What-ifs are not charged, so they would get round an allowance.
        site.forks.plays_for_guests = server.settings.weekly_credits is None

        def view_of(request: Request) -> LabView:
            request.state.user = None
            user = request.state.user = _user(server, request, _token_in(request))
            if user is None:
                raise HTTPException(401, "", {"WWW-Authenticate": "Bearer"})
            return _view(site, games, server, user)

        return create_pages(site, view_of, _signing_in(server))


def _view(site: Site, games: TeamGames, server: ServerParts, user: str) -> LabView:
    is_behind = games.catch_up(user)
    own, served = site.follower.now(), games.follower.now()
    hidden = games.hidden_from(user)  # after the listings, so that it knows every batch in them
    owners = games.owners()

    def labels(listing: Listing, *owned_by: str | None) -> list[str | None]:
        seated = listing.held["seats"]["policy"].unique().to_pylist()
        return [each for each in seated if owners.get((each or "").partition(":")[0]) in owned_by]

    def snapshot() -> Snapshot:
        # What the lab imported is its owner's, unless the policy has been given to someone else.
        imported = labels(own, OWNER, HOUSE, None) if user == OWNER else []
        return Snapshot(Layer(own, hidden, imported), Layer(served, hidden, labels(served, user)))

    view = site.view_for(user, [own, served], snapshot, frozenset(owners.items()))
    view.notice = "Your newest games are still being read. Reload to see them." * is_behind or None
    return view


def _cookie_name(request: Request) -> str:
    """A browser sends a cookie to every port of a host, where another server may be."""
    return f"filmroom-{request.url.port or 'session'}"


def _token_in(request: Request) -> str | None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else request.cookies.get(_cookie_name(request))


def _user(server: ServerParts, request: Request, token: str | None) -> str | None:
    """The token's user, if any. The request counts against the same rate limit as the API's."""
    user = server.platform.tokens.user_of(token) if token else None
    server.limiter.admit(user or f"@{request.client.host if request.client else ''}")
    return user


def _signing_in(server: ServerParts) -> APIRouter:
    router, seconds = APIRouter(), server.settings.session_seconds

    @router.post("/sign-in")
    def sign_in(request: Request, form: Form) -> Response:
        token, back_to = form.get("token", "").strip(), _on_this_site(form.get("back_to", "/"))
        if _user(server, request, token) is None:
            return page(request, "sign_in", 401, reason=_BAD_TOKEN, back_to=back_to)
        if not token.startswith(SESSION_PREFIX):  # so that the browser does not keep the token
            token = server.platform.tokens.session(token, int(time.time()) + seconds)
        answer, is_secure = RedirectResponse(back_to, 303), request.url.scheme == "https"
        answer.set_cookie(_cookie_name(request), token, seconds, httponly=True, secure=is_secure)
        return answer

    @router.post("/sign-out")
    def sign_out(request: Request) -> Response:
        answer = RedirectResponse("/", 303)
        answer.delete_cookie(_cookie_name(request))
        return answer

    return router


def _on_this_site(address: str) -> str:
    is_path = address.startswith("/") and address.isprintable() and address[1:2] not in ("/", "\\")
    return address if is_path else "/"
