"""Playing episodes on a remote platform. No batch is created twice, and an outage is waited out."""

import json
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from filmroom._util.backoff import backoff
from filmroom._util.files import digest_of, read_json, remove, write_atomically
from filmroom.evidence.collect import collect
from filmroom.loop.design import Design
from filmroom.loop.hosted.league import HostedLeague
from filmroom.loop.hosted.ledger import Ledger
from filmroom.loop.hosted.requests import Request, Requests
from filmroom.loop.hosted.versions import HostedRegistry
from filmroom.loop.hosting import INCLUDE_THEM, RivalRefusedError
from filmroom.loop.play.batches import Played
from filmroom.loop.progress import Listener, StepProgress, Waiting
from filmroom.loop.settings import HostedSettings
from filmroom.platform.errors import (
    ConflictError,
    DeadlineError,
    OutOfCreditsError,
    SelectionError,
    UnreachableError,
)
from filmroom.warehouse.importer import Importer
from filmroom.warehouse.sources import ROW
from filmroom.wire.base import FINAL_STATUSES, INCONCLUSIVE
from filmroom.wire.batches import BatchDetail
from filmroom.wire.jobs import EpisodePlan

_Result = TypeVar("_Result")
_LATE_TRIES = 3
_LONGEST_PAUSE_SECONDS = 30


class HostedBatchRunner:
    """See `BatchRunner`.

    Each batch is noted in `folder` once it is made. If the note is lost, the batch's idempotency
    key, which holds the lab's `identity`, finds it again.
    """

    def __init__(
        self,
        registry: HostedRegistry,
        league: HostedLeague,
        ledger: Ledger,
        requests: Requests,
        importer: Importer,
        settings: HostedSettings,
        folder: Path,
        identity: Callable[[], str],
    ) -> None:
        self._registry, self._requests, self._importer = registry, requests, importer
        self._settings, self._folder, self._identity = settings, folder, identity
        self._league, self._ledger, self._last_created = league, ledger, 0.0

    def play(
        self,
        plans: Sequence[EpisodePlan],
        design: Design,
        title: str,
        key: str | None,
        listener: Listener,
    ) -> Played:
        """See `BatchRunner.play`."""
        key = digest_of([self._identity(), key or uuid.uuid4().hex])
        notes = self._folder / f"{key[:20]}.json"
        made: dict[str, list[str]] = read_json(notes) if notes.exists() else {}  # batch, episode

        def retrying(action: Callable[[], _Result]) -> _Result:
            return _retry_through_outage(action, self._settings.patience_seconds, title, listener)

        def tell() -> None:
            ended = self._importer.known_ids()
            listener(Waiting(title, sum(each in ended for _, each in made.values()), len(plans)))

        known = self._importer.known_ids()
        if len(made) < len(plans) or not all(episode in known for _, episode in made.values()):
            self._ledger.require_same_player()
            for wave in retrying(lambda: [*self._requests.waves(plans, design, title, key)]):
                listener(StepProgress(title, wave[0].places[0], len(plans)))
                for request in wave:
                    if not all(str(place) in made for place in request.places):
                        batch = retrying(partial(self._create, request))
                        self._ledger.charge(notes.stem, batch)
                        self._requests.require_variant(design, batch.variant_id)
                        made |= _places_in(batch, request)
                        write_atomically(notes, json.dumps(made))
                        tell()
                places = [str(place) for request in wave for place in request.places]
                waiting = {made[p][1]: (made[p][0], plans[int(p)]) for p in places if p in made}
                # Since the last batch was made, so that calls which pause still reach the deadline.
                since = notes.stat().st_mtime if made else time.time()
                retrying(partial(self._import_when_ended, waiting, since, tell))
            known = self._importer.known_ids()
        noted = [made.get(str(place)) for place in range(len(plans))]
        return Played(
            list(dict.fromkeys(batch for batch, _ in filter(None, noted))),
            [note[1] if note and note[1] in known else None for note in noted],
        )

    def _create(self, request: Request) -> BatchDetail:
        self._ledger.require_credits_for(len(request.places))
        time.sleep(max(self._last_created + self._settings.pause_seconds - time.monotonic(), 0))
        try:
            return self._send(request)
        except OutOfCreditsError as refusal:  # also of a batch that only tries a rival
            raise self._ledger.out_of_credits(refusal) from None
        finally:
            self._last_created = time.monotonic()

    def _send(self, request: Request) -> BatchDetail:
        try:
            return self._registry.platform.create_batch(request.body)
        except SelectionError as refusal:
            if not (rivals := self._league.note_refusal(request.body, refusal)):
                raise SelectionError(f"{refusal}\n{INCLUDE_THEM}") from None
            raise RivalRefusedError(
                f"Private batches may not seat {', '.join(rivals)} (owner_visible). To go on "
                f"without, pass --new-campaign to `optimize` or `hypothesis register`. "
                f"{INCLUDE_THEM}"
            ) from None

    def _import_when_ended(
        self, waiting: Mapping[str, tuple[str, EpisodePlan]], since: float, tell: Callable[[], None]
    ) -> None:
        """Imports these episodes, given with their batches and plans, as they end."""
        platform, downloads = self._registry.platform, self._folder / "downloads"

        def missing() -> list[str]:
            return sorted(waiting.keys() - self._importer.known_ids())

        def take(folders: list[Path]) -> None:
            ours = [folder for folder in folders if folder.name in waiting]
            for folder in ours:  # a hosted row has no place for its block and arm
                row = read_json(folder / ROW) | {"tags": waiting[folder.name][1].tags}
                write_atomically(folder / ROW, json.dumps(row))
            self._importer.run(ours)

        if not (wanted := missing()):
            return
        with suppress(DeadlineError):
            batches, skip = {waiting[each][0] for each in wanted}, waiting.keys() - set(wanted)
            seconds = self._settings.deadline_seconds - (time.time() - since)
            collect(platform, batches, downloads, take, skip=skip, timeout=seconds, on_wait=tell)
        if wanted := missing():
            take(self._cancel_unfinished({waiting[each][0] for each in wanted}, wanted, downloads))
        for _ in range(_LATE_TRIES):  # such as a download that an outage cut short
            if wanted := missing():
                collect(platform, wanted, downloads, take)
        if not missing():  # the lab now has its own copy
            remove(downloads, inside=downloads.parent)

    def _cancel_unfinished(
        self, batch_ids: set[str], episode_ids: list[str], folder: Path
    ) -> list[Path]:
        """Cancels overdue episodes. All are void, since time in the queue is nobody's fault."""
        platform, folders = self._registry.platform, []
        for batch_id in sorted(batch_ids):
            rows = [row for row in platform.batch(batch_id).episodes if row.id in episode_ids]
            if any(row.status not in FINAL_STATUSES for row in rows):
                with suppress(ConflictError):
                    platform.cancel(batch_id)
            for row in rows:
                if row.status not in ("completed", "failed"):
                    ended: dict[str, Any] = {"status": "cancelled"}
                    if row.status == "running":
                        ended = {"status": "failed", "error_type": INCONCLUSIVE}
                    keys = row.model_dump(mode="json") | ended | {"experience_request_id": batch_id}
                    folders.append(folder / "called-off" / row.id)
                    write_atomically(folders[-1] / ROW, json.dumps(keys))
        return folders


def _places_in(batch: BatchDetail, request: Request) -> dict[str, list[str]]:
    """By place among the plans, the ids of the batch and the episode."""
    # In an order that is fixed before play, so that no outcome can choose its block.
    pairs = zip(request.places, sorted(episode.id for episode in batch.episodes), strict=False)
    return {str(place): [batch.id, episode_id] for place, episode_id in pairs}


def _retry_through_outage(
    action: Callable[[], _Result], seconds: float, title: str, listener: Listener
) -> _Result:
    """Runs an action again while the server is unreachable, for about that many seconds."""
    waited, pauses = 0.0, backoff(1, _LONGEST_PAUSE_SECONDS)
    while True:
        try:
            return action()
        except UnreachableError:
            if waited >= seconds:
                raise
        listener(Waiting(f"Waiting for the server: {title}", 0, 1))
        time.sleep(pause := next(pauses))
        waited += pause
