"""What if: asking from a game's page, and the answer with one continuation of each action."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi import Path as InPath
from fastapi.responses import RedirectResponse
from pydantic import Field

from filmroom._util.files import read_bytes
from filmroom.analysis.scenes import scene_of_files
from filmroom.errors import FilmroomError, InputError
from filmroom.loop.counterfactual.what_if import LEAST_ROLLOUTS, Alternative, Chance, WhatIf
from filmroom.plugin.experiments import ExperimentEngine
from filmroom.policies.version import HOUSE
from filmroom.web.forks import Fork
from filmroom.web.games import episode_in, viewer_response
from filmroom.web.pages import LARGEST_NUMBER, Fields, Form, ThisSite, View, page
from filmroom.web.site import LabView, Site
from filmroom.wire.layout import file_name

router = APIRouter()
_MOST_ROLLOUTS = 2000
_Key = Annotated[str, InPath(pattern="^[0-9a-f]{16}$")]


class _Question(Fields):
    episode: str
    seat: int = Field(ge=0, le=LARGEST_NUMBER)
    tick: int = Field(ge=0, le=LARGEST_NUMBER)
    action: str
    rollouts: int | None = Field(None, ge=LEAST_ROLLOUTS, le=_MOST_ROLLOUTS)
    stand_ins: bool = False


@router.get("/decisions/{episode_id:path}")
def decisions(request: Request, view: View, episode_id: str, seat: int) -> Response:
    """What a seat decided in a game, and what else it could have done. It plays nothing."""
    episode, engine = episode_in(view, episode_id), view.parts.game.engine
    path = view.parts_for(episode_id).importer.evidence / episode_id / file_name("replay")
    if not (isinstance(engine, ExperimentEngine) and path.is_file()):
        raise InputError("The lab has no replay of this game that it can play on from.")
    delay_ticks = 1
    with suppress(FilmroomError):  # it was not played on the built-in engine
        delay_ticks = max(engine.longest_delay(episode["game_version"] or "unknown"), 1)
    found = engine.recorded_game(read_bytes(path)).decisions(seat, delay_ticks)
    return page(request, "decisions", decisions=found, seat=seat)


@router.post("/what-if")
def ask(view: View, site: ThisSite, form: Form) -> Response:
    question = _Question.read(form)
    episode_in(view, question.episode)
    if not site.forks.is_open_to(view.parts):
        raise HTTPException(403, "This server does not play what-ifs for you.")
    parts, stand_ins, hidden = view.parts_for(question.episode), question.stand_ins, []
    if view.user:
        platform = parts.local_platform
        others = [each for each in platform.policies() if each.owner not in (view.user, HOUSE)]
        hidden = [each.label for each in others]
        with view.snapshot.open([question.episode]) as tables:
            seated = tables.query("FROM seats")["policy"].to_pylist()
        # An owner may have kept a policy out of other users' private games, which these are.
        stand_ins |= any(platform.is_owner_visible(v.name) for v in others if v.label in seated)
    fork = Fork(
        **question.model_dump(exclude={"episode", "stand_ins"}),
        user=view.user,
        episode_id=question.episode,
        stand_ins=stand_ins,
        hidden_policies=hidden,
    )
    return RedirectResponse(f"/what-if/{site.forks.add(parts, fork)}", 303)


@router.get("/what-if/{key}")
def answer(request: Request, view: View, site: ThisSite, key: _Key) -> Response:
    return page(request, "what_if", fork=_fork(view, site, key), key=key)


@router.get("/what-if/{key}/{number}")
def continuation(view: View, site: ThisSite, key: _Key, number: int) -> Response:
    """The viewer, with a continuation as played (0), or after the other action (1)."""
    found = _fork(view, site, key).answer
    if not (shown := dict(enumerate(_continuations(found))).get(number)):
        raise HTTPException(404, "There is no such continuation.")
    if not Path(shown.replay).is_file():
        raise HTTPException(404, "This continuation's replay has been removed from the lab.")
    scene, _ = scene_of_files(Path(shown.replay), view.recent_model)
    return viewer_response(view.parts.game, scene)


def _continuations(found: WhatIf | None) -> list[Chance | Alternative]:
    return [found.as_played, *found.alternatives] if found and found.as_played else []


def _fork(view: LabView, site: Site, key: str) -> Fork:
    """A what-if is shown to all who may see its game, so that its address can be sent."""
    fork = site.forks.find(key)
    if fork is None or view.snapshot.source_of(fork.episode_id) is None:
        raise HTTPException(404, "There is no such what-if, or its game is private.")
    return fork
