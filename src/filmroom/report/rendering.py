"""The Jinja environment of the report's templates."""

import base64
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from filmroom._util.units import counted
from filmroom.report import confirmation, wording
from filmroom.report.campaign import Versions
from filmroom.report.charts import Scale
from filmroom.report.links import Figure


@cache
def environment(*folders: Path) -> Environment:
    """Returns an environment that finds the report's templates, and then those in `folders`.

    Templates can include `page.css` and import the macros of `charts.html`. The filter `linked`
    makes a link of its text, if it is given an address: `{{ 12 | linked(links.games()) }}`.
    """
    made = Environment(
        loader=FileSystemLoader([Path(__file__).parent / "templates", *folders]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.globals |= {"w": wording, "c": confirmation, "Scale": Scale, "Figure": Figure}
    made.globals["versions"] = Versions()  # a page that passes none shows changes as registered
    made.filters |= {
        "base64": lambda png: base64.b64encode(png).decode(),
        "number": "{:,}".format,
        "counted": counted,
        "linked": _linked,
    }
    return made


def _linked(text: object, address: str | None) -> Markup:
    return Markup('<a href="{}">{}</a>').format(address, text) if address else escape(text)
