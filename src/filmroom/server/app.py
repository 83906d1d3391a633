"""The application: its routes, and errors in the Observatory's form."""

import json
import logging
from collections.abc import Mapping
from uuid import uuid4

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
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


def create_app(platform: LocalPlatform, settings: ServerSettings | None = None) -> FastAPI:
    """The ASGI application of a platform. It plays nothing: `working` does that."""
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
    for kind in (FilmroomError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(BodyLimit)
    app.add_middleware(_CommonHeaders)
    return app


async def _explain(request: Request, error: Exception) -> Response:
    match error:
        case UnauthorizedError():
            return _refusal(error.status, str(error), {"WWW-Authenticate": "Bearer"})
        case SelectionError():
            return _refusal(error.status, {"type": SELECTION_REFUSED, "message": str(error)})
        case PlatformError() if error.status < 500:
            return _refusal(error.status, str(error))
        case HTTPException():
            return _refusal(error.status_code, error.detail, error.headers)
        case RequestValidationError():
            return _refusal(422, f"The request is wrong: {describe_problem(error.errors()[0])}")
        case FilmroomError():
            _LOG.error("%s %s: %s", request.method, request.scope["route"].path, error)
    # What went wrong may name the operator's files, so it goes to the log alone.
    return _refusal(500, "The server failed. Its operator's log says why.")


def _refusal(status: int, detail: object, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.dumps({"detail": detail}), status, headers, "application/json")


class _CommonHeaders:
    """Gives each response an id, and stops browsers from caching it or reading it as a page."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def stamped(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["X-Request-Id"] = uuid4().hex[:12]
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Cache-Control"] = "private, no-store"
            await send(message)

        await self._app(scope, receive, stamped)
