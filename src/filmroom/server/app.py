"""The application: its routes, and errors in the Observatory's form."""

import json
import logging
from collections.abc import Callable, Mapping
from urllib.parse import quote
from uuid import uuid4

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from markupsafe import Markup
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from filmroom._util.version import VERSION
from filmroom.errors import FilmroomError
from filmroom.platform.errors import PlatformError, SelectionError, UnauthorizedError
from filmroom.platform.local import LocalPlatform
from filmroom.server import (
    account,
    batches,
    bulk,
    catalog,
    episodes,
    league,
    reference,
    storage,
    viewers,
)
from filmroom.server.context import ServerParts, ServerSettings
from filmroom.server.limits import BodyLimit
from filmroom.wire.base import describe_problem
from filmroom.wire.league import SELECTION_REFUSED

_LOG = logging.getLogger(__name__)
_API_PREFIXES = ("/observatory", "/storage/", "/viewer/")
_REFUSAL_PAGE = Markup(
    '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">'
    '<link rel="icon" href="data:,"><title>filmroom</title>'
    '<body style="max-width:40rem;margin:4rem auto;padding:0 1rem;font:16px/1.5 system-ui">'
    "<h1>This cannot be shown</h1><p>{reason}</p>"
    '<p><a href="{address}">{offer}</a></p></body></html>'
)

Pages = Callable[[ServerParts], ASGIApp]


def create_app(
    platform: LocalPlatform, settings: ServerSettings | None = None, pages: Pages | None = None
) -> FastAPI:
    """The ASGI application of a platform. It plays nothing: `working` does that.

    `pages` makes the application that answers at every address outside the API's.
    """
    app = FastAPI(
        title="filmroom",
        version=VERSION,
        summary="A lab's platform, by the routes that Coworld's evidence commands use.",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    app.state.parts = ServerParts(platform, settings or ServerSettings())
    # `bulk` comes before `episodes`, whose `{episode_id}` would match `changes`.
    routers = (batches.router, bulk.router, episodes.router, catalog.router, league.router)
    for router in (*routers, account.router, viewers.sessions):
        app.include_router(router, prefix="/observatory")
    app.include_router(reference.router)
    app.include_router(storage.router)
    app.include_router(viewers.pages)
    if pages:
        app.router.default = _outside_api(pages(app.state.parts), app.router.default)
    app.state.has_pages = pages is not None
    for kind in (FilmroomError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(BodyLimit)
    app.add_middleware(CommonHeaders)
    return app


def _outside_api(pages: ASGIApp, not_found: ASGIApp) -> ASGIApp:
    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        chosen = not_found if scope["path"].startswith(_API_PREFIXES) else pages
        await chosen(scope, receive, send)

    return answer


async def _explain(request: Request, error: Exception) -> Response:
    status, detail, headers = _refusal_of(request, error)
    if "text/html" not in request.headers.get("Accept", ""):
        return Response(json.dumps({"detail": detail}), status, headers, "application/json")
    # A person has followed a link, most often one that has expired.
    address, offer = "/docs", "This server's routes"
    if request.app.state.has_pages and (episode_id := request.path_params.get("episode_id")):
        address, offer = f"/games/{quote(episode_id, safe='')}", "Sign in and open this game"
    reason = detail["message"] if isinstance(detail, dict) else detail
    page = _REFUSAL_PAGE.format(reason=reason, address=address, offer=offer)
    return HTMLResponse(page, status, headers)


def _refusal_of(request: Request, error: Exception) -> tuple[int, object, Mapping[str, str] | None]:
    match error:
        case UnauthorizedError():
            return error.status, str(error), {"WWW-Authenticate": "Bearer"}
        case SelectionError():
            return error.status, {"type": SELECTION_REFUSED, "message": str(error)}, None
        case PlatformError() if error.status < 500:
            return error.status, str(error), None
        case HTTPException():
            return error.status_code, error.detail, error.headers
        case RequestValidationError():
            return 422, f"The request is wrong: {describe_problem(error.errors()[0])}", None
        case FilmroomError():
            _LOG.error("%s %s: %s", request.method, request.scope["route"].path, error)
    # What went wrong may name the operator's files, so it goes to the log alone.
    return 500, "The server failed. Its operator's log says why.", None


class CommonHeaders:
    """Gives each response an id, and stops browsers from caching it or reading it as a page.

    `more` are further headers, for each response that does not set them itself.
    """

    def __init__(self, app: ASGIApp, more: Mapping[str, str] | None = None) -> None:
        self._app, self._more = app, more or {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def stamped(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["X-Request-Id"] = uuid4().hex[:12]
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Cache-Control"] = "private, no-store"
                for name, value in self._more.items():
                    headers.setdefault(name, value)
            await send(message)

        await self._app(scope, receive, stamped)
