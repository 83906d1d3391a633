"""Stored files at signed addresses, as an object store would serve them."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Response
from fastapi.responses import StreamingResponse

from filmroom.server.context import Server

router = APIRouter(tags=["storage"])

_ONE_RANGE = re.compile(r"bytes=([0-9]{0,18})-([0-9]{0,18})")


@router.get("/storage/{grant}/{episode_id}/{name:path}", response_class=Response)
def read_file(
    server: Server,
    grant: str,
    episode_id: str,
    name: str,
    if_match: Annotated[str | None, Header()] = None,
    byte_range: Annotated[str | None, Header(alias="Range")] = None,
) -> Response:
    """A file's stored bytes, or one range of them. The URL is signed, and needs no token."""
    user = server.links.redeem(grant, "storage", episode_id, name)
    file = server.platform.as_user(user).stored_file(episode_id, name)
    if if_match and not {"*", file.etag} & {tag.strip() for tag in if_match.split(",")}:
        raise HTTPException(412, "The file has another version now.")
    wanted = _span(byte_range, file.size)
    span = range(file.size) if wanted is None else wanted
    headers = {
        "ETag": file.etag,
        "Accept-Ranges": "bytes",
        "Content-Length": str(len(span)),
        # A viewer may be opened from another origin. The address is the only credential.
        "Access-Control-Allow-Origin": "*",
    }
    if wanted is not None:
        headers["Content-Range"] = f"bytes {span.start}-{span.stop - 1}/{file.size}"
    status, media_type = 200 if wanted is None else 206, "application/octet-stream"
    chunks = _first(len(span), file.read(span.start))
    # Reading begins before the status is sent, so that a file that is gone gives 404.
    head = next(chunks, b"")
    if len(head) == len(span):
        return Response(head, status, headers, media_type)
    return StreamingResponse(chain([head], chunks), status, headers, media_type)


def _span(header: str | None, size: int) -> range | None:
    """The bytes that a `Range` header asks for. Any other form may be ignored, and is."""
    match = _ONE_RANGE.fullmatch(header or "")
    if match is None or not any(match.groups()):
        return None
    first, last = match.groups()
    if first:
        span = range(int(first), min(int(last) + 1, size) if last else size)
    else:
        span = range(max(0, size - int(last)), size)
    if not span:
        raise HTTPException(
            416, "No bytes are in that range.", {"Content-Range": f"bytes */{size}"}
        )
    return span


def _first(count: int, chunks: Generator[bytes, None, None]) -> Iterator[bytes]:
    with closing(chunks):
        for chunk in chunks:
            yield chunk[:count]
            if (count := count - len(chunk)) <= 0:
                return
