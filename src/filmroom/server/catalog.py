"""Routes for policies, rounds and the game."""

import json
from typing import Any
from uuid import UUID

from fastapi import APIRouter, Depends, Response

from filmroom._util.files import digest_of
from filmroom.platform.errors import NotFoundError
from filmroom.platform.local import HostedGame, LocalPlatform
from filmroom.server.context import Caller, Origin, Server, answer, identify
from filmroom.wire.catalog import PolicyVersionPage, PolicyVersionRow
from filmroom.wire.episodes import SummaryPage
from filmroom.wire.league import SelectionAccess
from filmroom.wire.requests import SelectionRequest

router = APIRouter(tags=["discovery"])

_PAGES = (
    "forum_markdown",
    "wiki_markdown",
    "documentation",
    "certification_status",
    "certification_transcript",
)


@router.get("/stats/policy-versions", response_model=PolicyVersionPage)
def list_policy_versions(
    caller: Caller, mine: bool = False, name_exact: str | None = None, version: int | None = None
) -> Response:
    """All matching policy versions in one page, the newest first, without their code."""
    entries = [
        PolicyVersionRow(id=policy.id, name=policy.name, version=policy.version)
        for policy in reversed(caller.policies())
        if (not mine or policy.owner == caller.user)
        and name_exact in (None, policy.name)
        and version in (None, policy.version)
    ]
    return answer(PolicyVersionPage(entries=entries, next_cursor=None))


@router.get("/v2/policies/{policy_id}/selection-access", response_model=SelectionAccess)
def get_selection_access(caller: Caller, policy_id: UUID) -> Response:
    """Whether any batch may seat a policy, or only those that its owner can see."""
    is_limited = caller.is_owner_visible(_name_of(caller, policy_id))
    return answer(SelectionAccess(selection_scope="owner_visible" if is_limited else "any_request"))


@router.put("/v2/policies/{policy_id}/selection-access", response_model=SelectionAccess)
def set_selection_access(caller: Caller, policy_id: UUID, body: SelectionRequest) -> Response:
    """Sets that, for all versions of one of the caller's policies."""
    caller.set_owner_visible(_name_of(caller, policy_id), body.selection_scope == "owner_visible")
    return get_selection_access(caller, policy_id)


def _name_of(caller: LocalPlatform, policy_id: UUID) -> str:
    for policy in caller.policies():
        if policy.policy_id == policy_id:
            return policy.name
    raise NotFoundError(f"There is no policy {policy_id}.")


@router.get("/v2/policy-versions/{version_id}/episode-requests", response_model=SummaryPage)
def policy_episodes(
    caller: Caller, version_id: UUID, limit: int = 50, cursor: str | None = None
) -> Response:
    """A page of the episodes that a policy version played, the newest first."""
    return answer(caller.policy_episodes(version_id, limit=limit, cursor=cursor))


@router.get("/v2/rounds/{round_id}/episode-requests", response_model=SummaryPage)
def round_episodes(
    caller: Caller, round_id: str, limit: int = 50, cursor: str | None = None
) -> Response:
    """A page of a round's episodes, the newest first."""
    return answer(caller.round_episodes(round_id, limit=limit, cursor=cursor))


@router.get("/v2/coworlds/{name}/feed-posts/check")
def check_feed_posts(caller: Caller, name: str) -> dict[str, Any]:
    """No posts are ever due here. The official CLI asks whenever it shows a completed batch."""
    return {"human_name": None, "rounds": [], "sensei_due": None}


@router.get("/v2/coworlds/{coworld_id}", dependencies=[Depends(identify)])
def get_coworld(server: Server, origin: Origin, coworld_id: str) -> dict[str, Any]:
    """The game and its manifest. It needs no token, because the official CLI sends none."""
    coworld = server.platform.coworld(coworld_id)
    manifest = _published(server.platform.game, has_viewer=server.settings.viewer is not None)
    return coworld.model_dump() | {
        "manifest": manifest,
        "manifest_hash": f"sha256:{digest_of(manifest)}",
        "size_bytes": len(json.dumps(manifest)),
        "visibility": "private",
        "canonical": True,
        **{f"{page}_url": f"{origin}/docs" for page in _PAGES},
    }


def _published(game: HostedGame, *, has_viewer: bool) -> dict[str, Any]:
    """The manifest for clients. One that names a viewer makes them ask for a session.

    A built-in game has no image to start in replay mode, so it always names one: the session
    route can then say what is missing.
    """
    manifest = game.manifest or _built_in_manifest(game)
    # The official client wants a package version here, which an engine's version is not.
    described = {"version": "0"} | manifest["game"]
    if has_viewer or game.viewer_bundle or not game.manifest:
        described["replay_viewer"] = described.get("replay_viewer") or {"bundle": "viewer"}
    return manifest | {"game": described}


def _built_in_manifest(game: HostedGame) -> dict[str, Any]:
    """The least that the official client accepts as a manifest. It holds no setting of the lab."""
    about = f"{game.name} on filmroom's built-in engine"
    text = {"type": "text", "value": about}
    tokens = {"type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": 1000}
    return {
        "game": {
            "name": game.name,
            "description": about,
            "owner": "filmroom",
            "config_schema": {"required": ["tokens"], "properties": {"tokens": tokens}},
            "results_schema": {"required": ["scores"]},
            "runnable": {"type": "game", "image": "built-in"},
            "protocols": {"player": text, "global": text},
            "docs": {"readme": text},
        },
        "player": [
            {
                "type": "player",
                "id": "house",
                "name": "house",
                "description": about,
                "image": "built-in",
            }
        ],
        "variants": [
            {"id": variant, "name": variant, "description": about, "game_config": {}}
            for variant in game.variants
        ],
        "certification": {"game_config": {}, "players": [{"player_id": "house"}]},
    }
