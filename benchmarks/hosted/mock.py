"""An Observatory that answers from memory, so that the clients are what is measured."""

import json
import time
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

BATCH = "xreq_benchmark"
PAGE = 200

FILES = 2000
FILE_BYTES = 2048
LATENCY_SECONDS = 0.03
SLOW_SECONDS = 3
# The last but ten of every second page, near the worst for a client that works page by page.
SLOW_FILES = frozenset(range(PAGE - 10, FILES, 2 * PAGE))

WATCHED_EPISODES = 10_000
CHANGE_PAGES = 1000

_TIME = "2026-01-01T00:00:00Z"


def _episode(number: int, status: str) -> dict[str, Any]:
    return {
        "id": f"ereq_00000000-0000-4000-8000-{number:012}",
        "experience_request_id": BATCH,
        "created_at": _TIME,
        "status": status,
        "error_type": None,
        "evidence_state": "sealed" if status == "completed" else "pending",
    }


def _feed_page(index: int) -> dict[str, Any]:
    """First a snapshot in which all are running, then pages in each of which a few complete."""
    snapshot_pages = WATCHED_EPISODES // PAGE
    in_snapshot = index < snapshot_pages
    size = PAGE if in_snapshot else WATCHED_EPISODES // CHANGE_PAGES
    first = size * (index if in_snapshot else index - snapshot_pages)
    status = "running" if in_snapshot else "completed"
    is_last = index == snapshot_pages + CHANGE_PAGES - 1
    episodes = [_episode(number, status) for number in range(first, first + size)]
    batch_status = "completed" if is_last else "running"
    return {
        "batches": [{"id": BATCH, "status": batch_status, "episode_count": WATCHED_EPISODES}],
        "phase": "snapshot" if in_snapshot else "changes",
        "entries": [
            {
                "id": episode["id"],
                "experience_request_id": BATCH,
                "revision": 1 if in_snapshot else 2,
                "removed": False,
                "episode": episode,
            }
            for episode in episodes
        ],
        "next_cursor": str(index + 1),
        "has_more": index < snapshot_pages - 1,
        "poll_after_seconds": 0,
        "expires_at": _TIME,
    }


def _file(number: int, origin: str) -> dict[str, Any]:
    return {
        "episode_request_id": _episode(number, "completed")["id"],
        "category": "replay",
        "position": None,
        "artifact_id": f"{number}:replay:None",
        "version": "v1",
        "filename": "replay",
        "state": "ready",
        "media_type": "application/octet-stream",
        "size": FILE_BYTES,
        "etag": '"v1"',
        "url": f"{origin}/storage/{number}",
    }


@cache
def _document(route: str, index: int, origin: str) -> bytes:
    numbers = range(index * PAGE, (index + 1) * PAGE)
    paging: dict[str, Any] = {
        "next_cursor": str(index + 1) if numbers.stop < FILES else None,
        "unavailable_ids": [],
    }
    document: dict[str, Any]
    match route:
        case "changes":
            document = _feed_page(index)
        case "download-manifest":
            document = {"entries": [_file(number, origin) for number in numbers], **paging}
        case "episode-requests":
            entries = [_episode(number, "completed") for number in numbers]
            document = {"entries": entries, "observed_at": _TIME, **paging}
        case _:
            document = {"entries": [], "next_cursor": None}
    return json.dumps(document).encode()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        route = address.path.rpartition("/")[2]
        if address.path.startswith("/storage/"):
            time.sleep(LATENCY_SECONDS + (SLOW_SECONDS if int(route) in SLOW_FILES else 0))
            body = route.encode().ljust(FILE_BYTES)
        else:
            index = int(dict(parse_qsl(address.query)).get("cursor", 0))
            body = _document(route, index, f"http://{self.headers['Host']}")
        self.send_response_only(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Mock(ThreadingHTTPServer):
    """The mock, on a free loopback port."""

    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
