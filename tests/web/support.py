"""Reading the served pages, with and without a browser."""

import html
import re
from contextlib import contextmanager
from urllib.parse import unquote, urlsplit

import httpx2

from filmroom.web import viewing

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 720}


@contextmanager
def client_of(lab):
    with viewing(lab.root) as url, httpx2.Client(base_url=url, timeout=300) as client:
        yield client


def text_of(answer):
    """A page's words, as a reader sees them."""
    body = re.sub(r"<(style|title)>.*?</\1>", "", answer.text, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", body)).split())


def links_in(answer, start="/"):
    found = map(html.unescape, re.findall(r'(?:href|src|data-clip)="([^"]*)"', answer.text))
    return [*dict.fromkeys(each for each in found if each.startswith(start))]


def listed(client, **filters):
    """The ids of the games on every page of a list, in order."""
    ids, page = [], 1
    while True:
        answer = client.get("/games", params=filters | {"page": page}).raise_for_status()
        ids += [unquote(urlsplit(each).path[7:]) for each in links_in(answer, "/games/")]
        if 'rel="next"' not in answer.text:
            assert f"{len(ids):,} game" in text_of(answer)
            return ids
        page += 1


@contextmanager
def browsing(browser, url, size=DESKTOP, expected=()):
    """A page that must log no unexpected error, run no planted script, and stay on its server."""
    context, problems = browser.new_context(viewport=size, base_url=str(url)), []
    page = context.new_page()
    page.set_default_timeout(120_000)
    page.on("console", lambda line: line.type == "error" and problems.append(line.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda asked: asked.url.startswith(str(url)) or problems.append(asked.url))
    try:
        yield page
        assert [each for each in problems if not any(word in each for word in expected)] == []
        assert not any(frame.evaluate("window.hacked") for frame in page.frames)
    finally:
        context.close()
