"""The overview: the report's own sections, under the progress of any running test."""

import logging
import threading
from collections.abc import Iterator

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse
from markupsafe import Markup

from filmroom.errors import FilmroomError
from filmroom.report.page import SECTIONS, Section
from filmroom.web.game_list import choices_in
from filmroom.web.pages import Fields, ThisSite, View, common, page, template
from filmroom.web.site import LabView

router = APIRouter()
_LOG = logging.getLogger(__name__)
_drawing = threading.Lock()  # Matplotlib is not safe in two threads at once


class _Subject(Fields):
    policy: str | None = None


@router.get("/")
def overview(request: Request, view: View, site: ThisSite) -> Response:
    """The sections are sent as they are ready, since the later ones take seconds in a large lab."""
    policy = _Subject.read(request.query_params).policy
    focus, screens = view.report(policy).focus, view.parts.record.screening_versions()
    variables = common(request) | {
        "focus": focus,
        "policies": [each for each in choices_in(view).policies if each not in screens - {focus}],
        "titles": SECTIONS,
        "sections": _sections(view, policy),
        "running": site.running.now(view.parts),
        "episodes": len(view.snapshot.entries()),
    }
    return StreamingResponse(template("overview").generate(variables), media_type="text/html")


@router.get("/running")
def running(request: Request, view: View, site: ThisSite, test: int | None = None) -> Response:
    """The part of a page that keeps itself up to date."""
    found = [each for each in site.running.now(view.parts) if test in (None, each.number)]
    return page(request, "running", running=found, episodes=len(view.snapshot.entries()))


def _sections(view: LabView, policy: str | None) -> Iterator[Section]:
    def render() -> list[Section]:
        with _drawing:
            return view.report(policy).sections([name])

    for name, title in SECTIONS.items():
        try:
            yield from view.kept(("section", policy, name), render)
        except FilmroomError as error:  # the page has begun, so it is too late for an error's own
            _LOG.error("%s: %s", title, error)
            reason = "The server's log says why." if view.parts.guest else error
            card = Markup('<div class="card warning" id="{}"><p>{} cannot be shown. {}</p></div>')
            yield Section(name, title, card.format(name, title, reason))
