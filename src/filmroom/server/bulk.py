"""Routes that read many episodes at once: pages, the change feed and the download manifest."""

import asyncio
import time
from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from filmroom.platform.local.feed import CHECK_SECONDS, has_news
from filmroom.server.context import Caller, Server, answer
from filmroom.wire.artifacts import Category, ManifestPage
from filmroom.wire.base import MAX_PAGE, MAX_WAIT_SECONDS
from filmroom.wire.episodes import BulkPage, ChangePage, EpisodeView

router = APIRouter(prefix="/v2/episode-requests", tags=["many episodes"])

IdsQuery = Annotated[list[str], Query(description="All of batches or all of episodes.")]


@router.get("", response_model=BulkPage)
def list_episodes(
    caller: Caller,
    ids: IdsQuery,
    status: Annotated[list[str], Query(default_factory=list, max_length=20)],
    view: EpisodeView = "progress",
    limit: int = MAX_PAGE,
    cursor: str | None = None,
) -> Response:
    """A page of the episodes that up to 50 ids select."""
    return answer(caller.episodes(ids, view=view, statuses=status, limit=limit, cursor=cursor))


@router.get("/changes", response_model=ChangePage)
async def changes(
    request: Request,
    server: Server,
    caller: Caller,
    ids: IdsQuery,
    view: EpisodeView = "progress",
    cursor: str | None = None,
    wait_seconds: Annotated[float, Query(ge=0, le=MAX_WAIT_SECONDS)] = 0,
) -> Response:
    """A snapshot of up to 50 batches, and then their changes, as a long poll.

    404, 409 and 410 mean that only a new snapshot helps.
    """
    until = time.monotonic() + wait_seconds

    async def may_wait() -> bool:
        ended = time.monotonic() >= until or server.closing.is_set()
        return not (ended or await request.is_disconnected())

    # This waits in the event loop, since a few watchers would otherwise take every thread.
    while True:
        seen = await run_in_threadpool(caller.revision)
        page = await run_in_threadpool(caller.changes, ids, view=view, cursor=cursor)
        if has_news(page) or not await may_wait():
            return answer(page)
        await asyncio.sleep(CHECK_SECONDS)
        while await run_in_threadpool(caller.revision) == seen and await may_wait():
            await asyncio.sleep(CHECK_SECONDS)


@router.get("/download-manifest", response_model=ManifestPage)
def download_manifest(
    server: Server,
    caller: Caller,
    ids: IdsQuery,
    include: Annotated[list[Category], Query()],
    agent: Annotated[list[int], Query(default_factory=list, max_length=MAX_PAGE)],
    cursor: str | None = None,
) -> Response:
    """A page of files with signed addresses. Only `agent` lists the seats of other owners."""
    expires_at = datetime.fromtimestamp(server.links.expiry(), UTC)
    page = caller.manifest(ids, include, agents=agent, cursor=cursor)
    for entry in page.entries:
        if entry.url:
            entry.expires_at = expires_at
    return answer(page)
