"""Serving the pages to this machine alone, where nobody signs in."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from starlette.middleware.trustedhost import TrustedHostMiddleware

from filmroom.errors import FilmroomError
from filmroom.lab.hosted_half import HostedHalf
from filmroom.lab.parts import LabParts
from filmroom.server.hosting import WebServer
from filmroom.server.limits import BodyLimit
from filmroom.web.app import create_pages
from filmroom.web.game_list import choices_in
from filmroom.web.site import Site

# Any other name may be a web site's own, pointed at this machine so that it can read the lab.
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")


@contextmanager
def viewing(folder: Path | str | None, port: int = 0, *, hosted: bool = False) -> Iterator[str]:
    """Serves a lab, or its hosted half, for as long as the block lasts, and gives the address."""
    lab = LabParts(folder)
    with closing(Site(HostedHalf(lab) if hosted else lab)) as site:
        app = create_pages(site, lambda _: site.view())
        app.add_middleware(BodyLimit)
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=_LOOPBACK, www_redirect=False)
        with WebServer(app, port=port) as server:
            reading = threading.Thread(target=_read_ahead, args=(site,))
            reading.start()
            try:
                yield server.url
            finally:
                reading.join()


def _read_ahead(site: Site) -> None:
    """Does what is slow only the first time, while the browser starts."""
    with suppress(FilmroomError):  # the page that needs it will say what is wrong
        choices_in(view := site.view())
        entries, _ = view.snapshot.entries(), view.selection
        for episode_id in [key for key in entries if entries[key].replay_digest][-1:]:
            view.scene(episode_id, at_once=True)
