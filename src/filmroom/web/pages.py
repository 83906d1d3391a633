"""What every route needs: the caller's view of the lab, their input, and a way to answer."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import parse_qsl

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse
from jinja2 import Template
from pydantic import BaseModel, ConfigDict, ValidationError

from filmroom.analysis.moments import plain
from filmroom.errors import InputError
from filmroom.report.rendering import environment
from filmroom.web import addresses
from filmroom.web.site import LabView, Site
from filmroom.wire.base import first_problem

LARGEST_NUMBER = 10**9


def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


def _view(request: Request) -> LabView:
    request.state.view = request.app.state.view_of(request)
    view: LabView = request.state.view
    return view


async def _form(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


ThisSite = Annotated[Site, Depends(_site)]
View = Annotated[LabView, Depends(_view)]
"""On a team server, a route that takes this refuses a caller who has not signed in."""
Form = Annotated[dict[str, str], Depends(_form)]


class Fields(BaseModel):
    """The fields of a form or an address. An unknown one is refused, and a blank one is unset."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, str_strip_whitespace=True, str_max_length=1000
    )

    @classmethod
    def read(cls, given: Mapping[str, str]) -> Self:
        try:
            return cls.model_validate({name: text for name, text in given.items() if text.strip()})
        except ValidationError as error:
            raise InputError(f"That cannot be read. {first_problem(error)}") from None

    def address(self, path: str, **changes: object) -> str:
        """The address with these fields, and some of them changed."""
        return addresses.address(path, **self.model_dump(exclude_defaults=True) | changes)


def template(name: str) -> Template:
    return environment(Path(__file__).parent / "templates").get_template(f"web/{name}.html")


def common(request: Request) -> dict[str, Any]:
    """The variables that every template has."""
    return {
        "lab_name": _site(request).lab.root.name,
        "view": getattr(request.state, "view", None),
        "path": request.url.path,
        "links": addresses.Addresses(),
        "address": addresses.address,
        "of_game": addresses.of_game,
        "in_viewer": addresses.in_viewer,
        "plain": plain,
    }


def page(request: Request, name: str, /, status: int = 200, **variables: object) -> HTMLResponse:
    return HTMLResponse(template(name).render(common(request) | variables), status)
