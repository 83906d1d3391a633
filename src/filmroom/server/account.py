"""Routes for the caller's own account: who they are, their player and their credits."""

import math
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response

from filmroom.platform.errors import ForbiddenError, NotFoundError
from filmroom.platform.local.tokens import SESSION_PREFIX
from filmroom.server.context import Caller, MaybeUser, Server, Token, answer
from filmroom.server.league import EPOCH
from filmroom.wire.catalog import Identity, ServedLab
from filmroom.wire.credits import Credits
from filmroom.wire.ids import derive_id

router = APIRouter(tags=["account"])


@router.get("/whoami", response_model=Identity)
def whoami(request: Request, server: Server, user: MaybeUser, token: Token) -> Response:
    """The user or the player that the token belongs to, or `anonymous` without a token."""
    kind, subject = "user" if user else "anonymous", user
    if user and token and token.startswith(SESSION_PREFIX):
        kind, subject = "player", _player_id(user)
    identity = Identity(
        user_email=user or "", name=user, subject_type=kind, subject_id=subject, owner_user_id=user
    )
    if user and server.platform.lab:
        identity.filmroom_lab = _served_lab(server.platform.lab, request)
    return answer(identity)


def _served_lab(folder: Path, request: Request) -> ServedLab:
    own_address, _ = request.scope["server"]
    if request.client and request.client.host in (own_address, "127.0.0.1", "::1"):
        return ServedLab(folder=str(folder), inode=folder.stat().st_ino)
    return ServedLab()


@router.get("/players")
def list_players(caller: Caller) -> list[dict[str, Any]]:
    """The user's one player, who has all of the user's rights."""
    user = caller.user
    return [{"id": _player_id(user), "name": user, "is_default": True, "created_at": EPOCH}]


@router.post("/players/{player_id}/login")
def log_player_in(server: Server, caller: Caller, token: Token, player_id: str) -> dict[str, Any]:
    """Starts a session of the user's player, as `coworld player use` asks."""
    if token is None or token.startswith(SESSION_PREFIX):
        raise ForbiddenError("A session cannot start another. Send your own token.")
    if player_id != _player_id(caller.user):
        raise NotFoundError(f"Your only player is {_player_id(caller.user)}.")
    expires_at = math.ceil(time.time() + server.settings.session_seconds)
    return {
        "player_id": player_id,
        "token": caller.tokens.session(token, expires_at),
        "expires_at": datetime.fromtimestamp(expires_at, UTC),
    }


@router.get("/usage/me/credits", response_model=Credits)
def get_credits(caller: Caller) -> Response:
    """The caller's credits for this week, and what their latest batches cost."""
    if (credits := caller.credits()) is None:
        raise NotFoundError("This server counts no credits.")
    return answer(credits)


def _player_id(user: str) -> str:
    return f"ply_{derive_id('player', user)}"
