"""`/docs`: the OpenAPI description as a plain page, which needs no script and no other host."""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader

router = APIRouter()

_SECURITY_HEADERS = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}


@router.get("/docs", include_in_schema=False)
def reference(request: Request) -> HTMLResponse:
    """Every route with its parameters, and every shape with its fields."""
    templates = Environment(loader=PackageLoader("filmroom.server", "."), autoescape=True)
    api: dict[str, Any] = request.app.openapi()
    page = templates.get_template("reference.html").render(api=api)
    return HTMLResponse(page, headers=_SECURITY_HEADERS)
