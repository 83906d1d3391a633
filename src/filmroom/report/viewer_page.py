"""A game's viewer and one episode's scene, joined into a single HTML page."""

import base64
import hashlib
import json
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from filmroom.plugin.viewer import Viewer

_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+\.js)";\n', re.MULTILINE)
_STYLE_TAG = '<link rel="stylesheet" href="viewer.css">'
_SCRIPT_TAG = '<script type="module" src="main.js"></script>'


def single_page(
    viewer: Viewer,
    scene: Mapping[str, Any],
    tick: int | None = None,
    seat: int | None = None,
    *,
    until: int | None = None,
    compact: bool = False,
) -> str:
    """Returns an HTML page that plays a scene, from that tick and that seat's point of view.

    `until` and `compact` do what they do in an address, which a page in `srcdoc` does not have.
    """
    folder = viewer.folder
    extras = {name: value for name, value in (("until", until), ("compact", compact)) if value}
    start = {"start": {"tick": tick, "seat": seat, **extras}}
    # With no "<" in it, nothing in the data can end its element.
    data = json.dumps({**scene, **start}, separators=(",", ":")).replace("<", "\\u003c")
    head = (
        f'<meta http-equiv="Content-Security-Policy" content="{content_policy(viewer)}">\n'
        f"<style>{_read(folder / 'viewer.css')}</style>"
    )
    body = (
        f'<script type="application/json" id="episode-data">{data}</script>\n'
        f'<script type="module">{_script(folder)}</script>'
    )
    return _read(folder / "index.html").replace(_STYLE_TAG, head).replace(_SCRIPT_TAG, body)


def content_policy(viewer: Viewer | None) -> str:
    """Returns a Content-Security-Policy that allows no request, and only the viewer's script."""
    scripts = "'none'"
    if viewer:
        digest = hashlib.sha256(_script(viewer.folder).encode()).digest()
        scripts = f"'sha256-{base64.b64encode(digest).decode()}'"
    return f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src {scripts}"


@cache
def _script(folder: Path) -> str:
    """The modules as one, each after those it imports. Their top-level names must all differ."""
    sources: dict[str, str] = {}

    def add(name: str) -> None:
        if name not in sources:
            source = _read(folder / name)
            for needed in _IMPORT.findall(source):
                add(needed)
            sources[name] = _IMPORT.sub("", source)

    add("main.js")
    return "\n".join(sources.values())


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")
