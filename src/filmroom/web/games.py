"""The list of games, one game's page, and the viewer that the pages frame."""

from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import Field

from filmroom.analysis.scenes import Scene, viewer_of
from filmroom.analysis.sequences import SequenceQueries
from filmroom.errors import InputError
from filmroom.plugin.protocol import Game
from filmroom.report.viewer_page import content_policy, single_page
from filmroom.web.game_list import GameQuery, choices_in, find_games
from filmroom.web.pages import LARGEST_NUMBER, Fields, ThisSite, View, page
from filmroom.web.site import LabView

router = APIRouter()


class _Moment(Fields):
    tick: int | None = Field(None, ge=0, le=LARGEST_NUMBER)
    seat: int | None = Field(None, ge=0, le=LARGEST_NUMBER)
    action: str | None = None


@router.get("/games")
def games(request: Request, view: View) -> Response:
    query, found, problem = GameQuery(), None, None
    try:
        query = GameQuery.read(request.query_params)
        found = find_games(view, query)
    except InputError as error:
        problem = str(error)
    analysis = view.parts.game.analysis
    return page(
        request,
        "games",
        400 if problem else 200,
        query=query,
        typed=request.query_params,
        found=found,
        problem=problem,
        choices=choices_in(view),
        metrics=sorted(view.parts.catalog),
        phrases=analysis.phrases() if isinstance(analysis, SequenceQueries) else [],
    )


@router.get("/games/{episode_id:path}")
def game(request: Request, view: View, site: ThisSite, episode_id: str) -> Response:
    moment, episode = _Moment.read(request.query_params), episode_in(view, episode_id)
    with view.snapshot.open([episode_id]) as tables:
        seats = tables.rows("FROM seats ORDER BY slot")
    if moment.seat is not None and moment.seat >= max(len(seats), 1):
        raise InputError(f"There is no seat {moment.seat}. This game has {len(seats)}.")
    can_watch = has_replay(view.parts.game, episode)
    return page(
        request,
        "game",
        episode=episode,
        seats=seats,
        moment=moment,
        can_watch=can_watch,
        can_fork=episode["replay_status"] == "verified" and site.forks.is_open_to(view.parts),
    )


@router.get("/replays/{episode_id:path}")
def replay(view: View, episode_id: str, at_once: bool = False) -> Response:
    episode_in(view, episode_id)
    return viewer_response(view.parts.game, view.scene(episode_id, at_once=at_once))


def episode_in(view: LabView, episode_id: str) -> dict[str, Any]:
    """An episode's row. One that the user may not see is refused just as one that is not there."""
    with view.snapshot.open([episode_id]) as tables:
        if found := tables.rows("FROM episodes"):
            return found[0]
    raise HTTPException(404, "The lab has no such game, or it is private.")


def has_replay(game: Game, episode: dict[str, Any]) -> bool:
    is_readable = episode["replay_status"] not in (None, "unreadable")
    return game.viewer is not None and (is_readable or not game.replay_reader)


def viewer_response(game: Game, scene: Scene) -> Response:
    viewer = viewer_of(game)
    headers = {"Content-Security-Policy": f"{content_policy(viewer)}; frame-ancestors 'self'"}
    return HTMLResponse(single_page(viewer, scene), headers=headers)
