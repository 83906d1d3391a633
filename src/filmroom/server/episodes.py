"""Routes for one episode and its files."""

import io
import json
import zipfile
from typing import Any
from uuid import UUID

from fastapi import APIRouter, Response

from filmroom.platform.errors import NotFoundError, RejectedError
from filmroom.platform.local import LocalPlatform
from filmroom.server.context import Caller, answer
from filmroom.wire.artifacts import CATEGORIES, ArtifactKind, Category, SeatEvidence
from filmroom.wire.episodes import EpisodeRow
from filmroom.wire.layout import SEAT_CATEGORIES, file_name

router = APIRouter(prefix="/v2/episode-requests/{episode_id}", tags=["one episode"])

_MEDIA_TYPES = {"replay": "application/octet-stream", "logs": "text/plain"}


@router.get("", response_model=EpisodeRow)
def get_episode(caller: Caller, episode_id: str) -> Response:
    """One episode."""
    return answer(caller.episode(episode_id))


@router.get("/artifacts/{kind}", response_class=Response)
def get_artifact(caller: Caller, episode_id: str, kind: ArtifactKind) -> Response:
    """A file that belongs to the whole episode."""
    media_type = _MEDIA_TYPES.get(kind, "application/json")
    return Response(caller.artifact(episode_id, kind), media_type=media_type)


@router.get("/policy-artifacts", response_model=list[SeatEvidence])
def list_readable_seats(caller: Caller, episode_id: str) -> Response:
    """The seats whose policy the caller owns."""
    return answer(*caller.readable_seats(episode_id), as_list=True)


@router.get("/{version_id}/policy-logs/{seat}", response_class=Response)
def get_player_log(caller: Caller, episode_id: str, version_id: UUID, seat: int) -> Response:
    """The log of a seat whose policy the caller owns."""
    _check_seated(caller, episode_id, version_id, seat)
    return Response(caller.player_log(episode_id, seat), media_type="text/plain")


@router.get("/{version_id}/policy-artifact/{seat}", response_class=Response)
def get_player_artifact(caller: Caller, episode_id: str, version_id: UUID, seat: int) -> Response:
    """The artifact of a seat whose policy the caller owns."""
    _check_seated(caller, episode_id, version_id, seat)
    return Response(caller.player_artifact(episode_id, seat), media_type="application/zip")


@router.get("/bundle", response_class=Response)
def get_bundle(caller: Caller, episode_id: str, include: str | None = None) -> Response:
    """A zip of the comma-joined categories, or of all. What the caller may not read is left out."""
    wanted = set(include.split(",") if include else CATEGORIES)
    if not wanted <= set(CATEGORIES):
        raise RejectedError(f"include takes these, joined by commas: {', '.join(CATEGORIES)}.")
    row = caller.episode(episode_id)
    if row.status not in ("completed", "failed"):
        raise NotFoundError(f"{episode_id} is {row.status} and has no files.")
    categories = [category for category in CATEGORIES if category in wanted]
    bundle = _bundle(row, caller.files(episode_id), categories)
    return Response(bundle, media_type="application/zip")


def _check_seated(caller: LocalPlatform, episode_id: str, version_id: UUID, seat: int) -> None:
    if dict(enumerate(caller.episode(episode_id).policy_version_ids)).get(seat) != version_id:
        raise NotFoundError(f"Policy version {version_id} did not play seat {seat}.")


def _bundle(row: EpisodeRow, files: dict[str, bytes], categories: list[Category]) -> bytes:
    listed: dict[str, Any] = {}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as bundle:
        for category in categories:
            seats = range(len(row.participants)) if category in SEAT_CATEGORIES else (None,)
            for seat in seats:
                if (name := file_name(category, seat)) not in files:
                    continue
                path = f"artifacts/{name}" if category == "player_artifact" else name
                bundle.writestr(path, files[name])
                if seat is not None:
                    listed.setdefault(category, {})[str(seat)] = path
                else:
                    listed[category] = {"combined": path} if category == "game_logs" else path
        manifest = {
            "ereq_id": row.id,
            "status": "success" if row.status == "completed" else "failed",
            "include": list(listed),
            "files": listed,
        }
        bundle.writestr("manifest.json", json.dumps(manifest))
    return buffer.getvalue()
