"""Routes for batches."""

from fastapi import APIRouter, Response

from filmroom.server.context import Caller, Server, answer
from filmroom.wire.batches import BatchDetail, BatchPage
from filmroom.wire.episodes import EpisodeRow, SummaryPage
from filmroom.wire.requests import BatchRequest

router = APIRouter(prefix="/v2/experience-requests", tags=["batches"])


@router.post("", response_model=BatchDetail)
def create_batch(server: Server, caller: Caller, body: BatchRequest) -> Response:
    """Queues a batch. A repeated `idempotency_key` returns the earlier one."""
    batch = caller.create_batch(body.model_dump())
    if server.settings.weekly_credits is not None:
        cost = {"estimated_cost_credits": batch.episode_count * server.settings.episode_credits}
        batch = batch.model_copy(update={"cost_preview": cost})
    return answer(batch)


@router.get("", response_model=BatchPage)
def list_batches(
    caller: Caller, mine: bool = False, limit: int = 50, cursor: str | None = None
) -> Response:
    """The visible batches, the newest first."""
    return answer(caller.batches(mine=mine, limit=limit, cursor=cursor))


@router.get("/{batch_id}", response_model=BatchDetail)
def get_batch(caller: Caller, batch_id: str) -> Response:
    """A batch with its episodes."""
    return answer(caller.batch(batch_id))


@router.post("/{batch_id}/cancel", response_model=BatchDetail)
def cancel_batch(caller: Caller, batch_id: str) -> Response:
    """Stops one of the caller's batches, and keeps its finished episodes."""
    return answer(caller.cancel(batch_id))


@router.get("/{batch_id}/episodes", response_model=list[EpisodeRow])
def batch_rows(caller: Caller, batch_id: str, include_game_config: bool = True) -> Response:
    """All of a batch's episodes."""
    rows = caller.batch(batch_id).episodes
    if not include_game_config:
        rows = [row.model_copy(update={"game_config": None}) for row in rows]
    return answer(*rows, as_list=True)


@router.get("/{batch_id}/episode-requests", response_model=SummaryPage)
def batch_episodes(
    caller: Caller, batch_id: str, limit: int = 50, cursor: str | None = None
) -> Response:
    """A page of a batch's episodes, the newest first."""
    return answer(caller.batch_episodes(batch_id, limit=limit, cursor=cursor))
