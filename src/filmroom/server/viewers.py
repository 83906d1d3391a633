"""Viewer sessions: a static viewer and one episode's replay, at an address that expires."""

from pathlib import Path
from typing import Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from filmroom.platform.errors import NotFoundError
from filmroom.platform.refs import EPISODE_PREFIX
from filmroom.server.context import Caller, Origin, Server, ServerParts, answer
from filmroom.wire.catalog import ViewerSession
from filmroom.wire.layout import EPISODE_FILE
from filmroom.wire.requests import ViewerRequest

sessions = APIRouter(tags=["viewer"])
pages = APIRouter(prefix="/viewer/{grant}/{episode_id}", tags=["viewer"])

Which = Literal["own", "game"]

# A viewer runs a game's code on rivals' text at a signed URL, so it may contact no other origin.
_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self' blob: data: 'unsafe-inline' 'wasm-unsafe-eval'; form-action 'none'"
    ),
    "Referrer-Policy": "no-referrer",
}


@sessions.post("/v2/coworlds/replays/session", response_model=ViewerSession)
def create_session(
    server: Server, caller: Caller, origin: Origin, body: ViewerRequest, game_viewer: bool = False
) -> Response:
    """A page that shows a visible episode's own replay. `replay_uri` is never fetched."""
    episode_id = f"{EPISODE_PREFIX}{body.episode_id}"
    url = session_url(server, caller.user, origin, episode_id, game_viewer=game_viewer)
    return answer(ViewerSession(viewer_url=url, ready=True))


def session_url(
    server: ServerParts, user: str, origin: str, episode_id: str, *, game_viewer: bool
) -> str:
    """The address of a viewer for an episode that this user can see."""
    # A viewer may fetch nothing from another origin, so its replay comes through this server.
    row = server.view(user, origin, same_origin=True).episode(episode_id)
    if row.replay_url is None:
        raise NotFoundError(f"{episode_id} is {row.status} and has no replay.")
    which: Which = "own" if server.settings.viewer and not game_viewer else "game"
    _bundle(server, which)
    grant = server.links.issue(user, "viewer", episode_id)
    fragment = urlencode({"replay": row.replay_url})
    return f"{origin}/viewer/{grant}/{episode_id}/{which}/index.html#{fragment}"


@pages.get("/own/episode-data", response_class=Response)
def get_viewer_data(server: Server, origin: Origin, grant: str, episode_id: str) -> Response:
    """What filmroom's viewer draws, made only from what the session's user may read."""
    view = server.view(server.links.redeem(grant, "viewer", episode_id), origin)
    if (viewer := server.settings.viewer) is None:
        raise NotFoundError("filmroom has no viewer of its own for this game.")
    row = view.episode(episode_id).model_dump_json().encode()
    data = viewer.data(view.files(episode_id) | {EPISODE_FILE: row})
    return Response(data, media_type="application/json")


@pages.get("/{which}/{name:path}", response_class=Response)
def get_viewer_file(
    server: Server, grant: str, episode_id: str, which: Which, name: str
) -> Response:
    """A static file of a viewer."""
    server.links.redeem(grant, "viewer", episode_id)
    bundle = _bundle(server, which).resolve()
    try:
        path = (bundle / name).resolve()
        if path.is_relative_to(bundle) and path.is_file():
            return FileResponse(path, headers=_SECURITY_HEADERS)
    except (OSError, ValueError):
        pass
    raise NotFoundError("The viewer has no such file.")


def _bundle(server: ServerParts, which: Which) -> Path:
    game, own = server.platform.game, server.settings.viewer
    bundle = (own.bundle if own else None) if which == "own" else game.viewer_bundle
    if bundle is None or not (bundle / "index.html").is_file():
        raise NotFoundError(
            f"There is no static replay viewer for {game.name} here. To use the game's own "
            "replay mode, give `filmroom replay-open` its --replay-command."
        )
    return bundle
