"""One league with one division, in which the newest version of every policy is entered.

Nobody submits to it and it plays no rounds of its own. It is there for clients that know
ownership, or find their opponents, only through a league.
"""

from statistics import fmean
from typing import Any
from uuid import UUID

from fastapi import APIRouter

from filmroom.platform.errors import NotFoundError
from filmroom.platform.local import LocalPlatform
from filmroom.platform.refs import DIVISION_ID, LEAGUE_ID
from filmroom.policies.version import PolicyVersion
from filmroom.server.context import Caller, Origin, Server

router = APIRouter(prefix="/v2", tags=["league"])

EPOCH = "1970-01-01T00:00:00Z"
_RANKED_EPISODES = 50
_EMPTY_DIVISION_ID = "div_empty"


@router.get("/leagues")
def list_leagues(caller: Caller, origin: Origin) -> list[dict[str, Any]]:
    """The one league."""
    return [_league(caller, origin)]


@router.get("/divisions")
def list_divisions(server: Server, caller: Caller, origin: Origin) -> list[dict[str, Any]]:
    """Its division, and the empty one above it if the operator asked for that."""
    division, name = _division(caller, origin), server.settings.empty_division
    above = [division | {"id": _EMPTY_DIVISION_ID, "name": name, "level": 2}] if name else []
    return [division, *above]


@router.get("/league-policy-memberships")
def list_memberships(
    caller: Caller,
    origin: Origin,
    mine: bool = False,
    champions_only: bool = False,
    division_id: str | None = None,
    policy_version_id: UUID | None = None,
) -> list[dict[str, Any]]:
    """One membership per policy version. Each name is a player, and its newest its champion."""
    division, champions = _division(caller, origin), _champions(caller)
    return [
        {
            "id": f"lpm_{policy.id}",
            "status": "competing",
            "league": division["league"],
            "division": division,
            "player": {"id": f"ply_{policy.policy_id}", "name": policy.name},
            "is_champion": champions.get(policy.name) == policy,
            "policy_version": {
                "id": policy.id,
                "version": policy.version,
                "policy": {"id": policy.policy_id, "name": policy.name},
            },
            "created_at": EPOCH,
        }
        for policy in caller.policies()
        if (not mine or policy.owner == caller.user)
        and (not champions_only or champions.get(policy.name) == policy)
        and division_id != _EMPTY_DIVISION_ID
        and policy_version_id in (None, policy.id)
    ]


@router.get("/divisions/{division_id}/leaderboard")
def leaderboard(server: Server, caller: Caller, division_id: str) -> list[dict[str, Any]]:
    """Each champion's mean score in its latest 50 episodes that the caller may see."""
    if division_id == _EMPTY_DIVISION_ID and server.settings.empty_division:
        return []
    if division_id != DIVISION_ID:
        raise NotFoundError(f"Everyone here is in the division {DIVISION_ID}.")
    rows: list[dict[str, Any]] = []
    for policy in _champions(caller).values():
        scores = _latest_scores(caller, policy)
        rows.append(
            {
                "player_id": f"ply_{policy.policy_id}",
                "player_name": policy.name,
                "policy_label": policy.label,
                "score": fmean(scores) if scores else 0.0,
                "rounds_played": len(scores),
            }
        )
    rows.sort(key=lambda row: (not row["rounds_played"], -row["score"]))
    return [row | {"rank": rank} for rank, row in enumerate(rows, 1)]


def _champions(caller: LocalPlatform) -> dict[str, PolicyVersion]:
    """A build that screens several settings is no one policy, and is left out."""
    return {policy.name: policy for policy in caller.policies() if not policy.build.explore}


def _latest_scores(caller: LocalPlatform, policy: PolicyVersion) -> list[float]:
    ids = [row.id for row in caller.policy_episodes(policy.id, limit=_RANKED_EPISODES).entries]
    entries = caller.episodes(ids, view="results").entries if ids else []
    scores = (score for entry in entries for score in entry.scores or ())
    return [score.score for score in scores if score.policy_version_id == policy.id]


def _league(caller: LocalPlatform, origin: str) -> dict[str, Any]:
    name = caller.game.name
    return {
        "id": LEAGUE_ID,
        "name": "filmroom",
        "game": {
            "id": name,
            "name": name,
            "coworld_name": name,
            "coworld_id": caller.game.coworld_id,
            "created_at": EPOCH,
        },
        "participation_url": f"{origin}/docs",
        "forum_markdown_url": None,
        "wiki_markdown_url": None,
        "created_at": EPOCH,
    }


def _division(caller: LocalPlatform, origin: str) -> dict[str, Any]:
    return {
        "id": DIVISION_ID,
        "name": "All",
        "level": 1,
        "type": "competition",
        "hidden": False,
        "league": _league(caller, origin),
        "created_at": EPOCH,
    }
