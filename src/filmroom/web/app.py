"""The application behind the pages: its routes, its errors, and what browsers may do with it."""

import logging
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from filmroom.errors import FilmroomError, InputError
from filmroom.server.app import CommonHeaders
from filmroom.web import games, overview, reels, trials, what_if
from filmroom.web.pages import page
from filmroom.web.site import LabView, Site

_LOG = logging.getLogger(__name__)
# A page may ask no other host for anything, and no other site may frame it.
_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
        "img-src data:; connect-src 'self'; frame-src 'self'; frame-ancestors 'self'; "
        "form-action 'self'; base-uri 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def create_pages(site: Site, view_of: Callable[[Request], LabView], *more: APIRouter) -> FastAPI:
    """Returns the application. `view_of` gives the lab as a request's sender may see it."""
    app = FastAPI(openapi_url=None, dependencies=[Depends(_refuse_other_origins)])
    app.state.site, app.state.view_of = site, view_of
    for router in (overview.router, games.router, reels.router, trials.router, what_if.router):
        app.include_router(router)
    for router in more:
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    for kind in (FilmroomError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(CommonHeaders, more=_SECURITY_HEADERS)
    return app


async def _refuse_other_origins(request: Request) -> None:
    """Any page that the user has open could post a form here. A browser says which one did."""
    if request.method == "GET":
        return
    origin, site = request.headers.get("Origin"), request.headers.get("Sec-Fetch-Site")
    is_ours = origin is None or urlsplit(origin).netloc == request.headers.get("Host")
    if not is_ours or site not in (None, "same-origin"):
        raise HTTPException(403, "That form was sent from another site, so nothing was done.")


def _explain(request: Request, error: Exception) -> Response:
    status, reason, headers = 500, "The server failed. Its log says why.", None
    match error:
        case HTTPException(status_code=404, detail="Not Found") | RequestValidationError():
            status, reason = 404, "There is no such page."
        case HTTPException():
            status, reason, headers = error.status_code, error.detail, error.headers
            reason = reason["message"] if isinstance(reason, dict) else reason
        case InputError():
            status, reason = 400, str(error)
        case FilmroomError():
            _LOG.error("%s %s: %s", request.method, request.url.path, error)
            # It may name the operator's files, so a team's users do not get it.
            reason = reason if hasattr(request.state, "user") else str(error)
    back_to = request.url.path + (f"?{request.url.query}" if request.url.query else "")
    name = "sign_in" if status == 401 else "error"
    answer = page(request, name, status, reason=reason, back_to=back_to)
    answer.headers.update(headers or {})
    return answer
