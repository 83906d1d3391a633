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
from filmroom.loop.hosted.requests import Request, Requests
from filmroom.loop.hosted.versions import HostedRegistry
from filmroom.loop.play.batches import Played
from filmroom.loop.progress import Listener, StepProgress
from filmroom.loop.settings import HostedSettings
from filmroom.platform.errors import ConflictError, DeadlineError, UnreachableError
from filmroom.warehouse.importer import Importer
from filmroom.warehouse.sources import ROW
from filmroom.wire.base import FINAL_STATUSES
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
        requests: Requests,
        importer: Importer,
        settings: HostedSettings,
        folder: Path,
        identity: Callable[[], str],
    ) -> None:
        self._registry, self._requests, self._importer = registry, requests, importer
        self._settings, self._folder, self._identity = settings, folder, identity
        self._last_created = 0.0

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

        known = self._importer.known_ids()
        if len(made) < len(plans) or not all(episode in known for _, episode in made.values()):
            for wave in retrying(lambda: [*self._requests.waves(plans, design, title, key)]):
                listener(StepProgress(title, wave[0].places[0], len(plans)))
                for request in wave:
                    if not all(str(place) in made for place in request.places):
                        made |= retrying(partial(self._create, request))
                        write_atomically(notes, json.dumps(made))
                places = [str(place) for request in wave for place in request.places]
                waiting = {made[p][1]: (made[p][0], plans[int(p)]) for p in places if p in made}
                retrying(partial(self._import_when_ended, waiting))
            known = self._importer.known_ids()
        noted = [made.get(str(place)) for place in range(len(plans))]
        return Played(
            list(dict.fromkeys(batch for batch, _ in filter(None, noted))),
            [note[1] if note and note[1] in known else None for note in noted],
        )

    def _create(self, request: Request) -> dict[str, list[str]]:
        time.sleep(max(self._last_created + self._settings.pause_seconds - time.monotonic(), 0))
        batch = self._registry.platform.create_batch(request.body)
        self._last_created = time.monotonic()
        # In an order that is fixed before play, so that no outcome can choose its block.
        episode_ids = sorted(episode.id for episode in batch.episodes)
        pairs = zip(request.places, episode_ids, strict=False)
        return {str(place): [batch.id, episode_id] for place, episode_id in pairs}

    def _import_when_ended(self, waiting: Mapping[str, tuple[str, EpisodePlan]]) -> None:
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
            seconds = self._settings.deadline_seconds
            collect(platform, batches, downloads, take, skip=skip, timeout=seconds)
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
        """Cancels overdue episodes. One that had begun counts as failed, and the rest as void."""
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
                        ended = {"status": "failed", "error_type": "episode_timeout"}
                    keys = row.model_dump(mode="json") | ended | {"experience_request_id": batch_id}
                    folders.append(folder / "called-off" / row.id)
                    write_atomically(folders[-1] / ROW, json.dumps(keys))
        return folders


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
        listener(StepProgress(f"Waiting for the server: {title}", 0, 1))
        time.sleep(pause := next(pauses))
        waited += pause
