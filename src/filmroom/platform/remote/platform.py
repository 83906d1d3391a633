"""The remote platform: each method of the protocol as an Observatory route."""

from collections.abc import Generator, Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote
from uuid import UUID, uuid4

import httpx2
from pydantic import TypeAdapter

from filmroom._util.version import VERSION
from filmroom.platform.errors import ForbiddenError, NotFoundError, TransferError, UnauthorizedError
from filmroom.platform.refs import as_uuid, split_policy_ref
from filmroom.platform.remote.api import Api
from filmroom.platform.remote.credentials import Login, load_login, load_user_token
from filmroom.platform.remote.league import Leagues
from filmroom.platform.remote.retry import RetryPolicy
from filmroom.platform.remote.storage import Storage
from filmroom.wire.artifacts import (
    ArtifactKind,
    Category,
    ManifestEntry,
    ManifestPage,
    SeatEvidence,
)
from filmroom.wire.base import MAX_PAGE, MAX_WAIT_SECONDS
from filmroom.wire.batches import BatchDetail, BatchPage
from filmroom.wire.catalog import Coworld, Identity, PolicyVersionPage, ViewerSession
from filmroom.wire.credits import Credits
from filmroom.wire.episodes import (
    BulkPage,
    ChangePage,
    EpisodeRow,
    EpisodeView,
    PolicyParticipant,
    SummaryPage,
)

_BATCHES = "/v2/experience-requests"
_EPISODES = "/v2/episode-requests"


class RemotePlatform:
    """A `Platform` over HTTP. Construction sends nothing.

    Args:
        server: The address, as the official CLI's `--server` takes it.
        token: By default, the one saved for that address in the official credentials file.
        retry: The limits on retrying a request.
    """

    def __init__(
        self, server: str, token: str | None = None, retry: RetryPolicy | None = None
    ) -> None:
        self._server = server
        login = Login(token) if token else load_login(server)
        self._retry = retry = retry or RetryPolicy()
        # The token is not a default header of the client: only `Api` adds it, request by request.
        self._client = httpx2.Client(headers={"User-Agent": f"filmroom/{VERSION}"})
        self._api = Api(self._client, server, login, retry)
        self.leagues = Leagues(self._api)
        self._storage = Storage(self._client, retry)

    @property
    def address(self) -> str:
        return self._server

    def close(self) -> None:
        self._client.close()

    @property
    def login(self) -> Login:
        """Who the requests go out as. Raises `SessionExpiredError` once a player's time is up."""
        return self._api.login()

    def whoami(self) -> Identity:
        return self._api.call("/whoami", Identity.model_validate_json)

    def credits(self) -> Credits | None:
        """Returns the account's credits, or None if the server does not tell them."""
        path, parse = "/usage/me/credits", Credits.model_validate_json
        try:
            return self._api.call(path, parse)
        except NotFoundError:
            return None
        except ForbiddenError:
            pass
        if self.login.player:  # the credits are its user's, who may be the only one let to ask
            with suppress(ForbiddenError, UnauthorizedError):
                user = Login(load_user_token(self._server))
                return Api(self._client, self._server, user, self._retry).call(path, parse)
        return None

    def create_batch(self, body: Mapping[str, Any]) -> BatchDetail:
        # The body goes unchecked, so that keys newer than filmroom still reach the server.
        keyed = {**body, "idempotency_key": body.get("idempotency_key") or f"filmroom-{uuid4()}"}
        parse = BatchDetail.model_validate_json
        return self._api.call(_BATCHES, parse, method="POST", body=keyed, timeout=120)

    def batches(
        self, *, mine: bool = False, limit: int = 50, cursor: str | None = None
    ) -> BatchPage:
        query = {"mine": mine, "limit": limit, "cursor": cursor}
        return self._api.call(_BATCHES, BatchPage.model_validate_json, query)

    def batch(self, batch_id: str) -> BatchDetail:
        return self._api.call(f"{_BATCHES}/{_segment(batch_id)}", BatchDetail.model_validate_json)

    def cancel(self, batch_id: str) -> BatchDetail:
        path = f"{_BATCHES}/{_segment(batch_id)}/cancel"
        return self._api.call(path, BatchDetail.model_validate_json, method="POST")

    def episodes(
        self,
        ids: Sequence[str],
        *,
        view: EpisodeView = "progress",
        statuses: Sequence[str] = (),
        limit: int = MAX_PAGE,
        cursor: str | None = None,
    ) -> BulkPage:
        query = {"ids": ids, "view": view, "status": statuses, "limit": limit, "cursor": cursor}
        return self._api.call(_EPISODES, BulkPage.model_validate_json, query)

    def changes(
        self,
        batch_ids: Sequence[str],
        *,
        view: EpisodeView = "progress",
        cursor: str | None = None,
        wait_seconds: float = 0,
        deadline: float | None = None,
    ) -> ChangePage:
        wait = round(min(wait_seconds, MAX_WAIT_SECONDS), 3)
        query = {"ids": batch_ids, "view": view, "limit": MAX_PAGE, "cursor": cursor}
        return self._api.call(
            f"{_EPISODES}/changes",
            ChangePage.model_validate_json,
            query | {"wait_seconds": wait or None},
            timeout=wait + 30,
            deadline=deadline,
        )

    def manifest(
        self,
        ids: Sequence[str],
        include: Sequence[Category],
        *,
        agents: Sequence[int] = (),
        cursor: str | None = None,
        deadline: float | None = None,
    ) -> ManifestPage:
        query = {"ids": ids, "include": include, "agent": agents, "limit": MAX_PAGE}
        return self._api.call(
            f"{_EPISODES}/download-manifest",
            ManifestPage.model_validate_json,
            query | {"cursor": cursor},
            deadline=deadline,
        )

    def read(self, entry: ManifestEntry, start: int = 0) -> Generator[bytes, None, None]:
        if entry.url is None:
            raise TransferError(f"The manifest gives no address for {entry.filename}.")
        yield from self._storage.read(entry.url, entry.etag, start)

    def episode(self, episode_id: str) -> EpisodeRow:
        return self._api.call(_episode_path(episode_id), EpisodeRow.model_validate_json)

    def artifact(self, episode_id: str, kind: ArtifactKind) -> bytes:
        return self._api.call(f"{_episode_path(episode_id)}/artifacts/{kind}", bytes)

    def readable_seats(self, episode_id: str) -> list[SeatEvidence]:
        parse = TypeAdapter(list[SeatEvidence]).validate_json
        return self._api.call(f"{_episode_path(episode_id)}/policy-artifacts", parse)

    def player_log(self, episode_id: str, seat: int) -> bytes:
        return self._seat_file(episode_id, "policy-logs", seat)

    def player_artifact(self, episode_id: str, seat: int) -> bytes:
        return self._seat_file(episode_id, "policy-artifact", seat)

    def policy_version_id(self, ref: str) -> UUID:
        if version_id := as_uuid(ref):
            return version_id
        name, version = split_policy_ref(ref)
        query = {"mine": True, "name_exact": name, "version": version, "limit": 100}
        page = self._api.call(
            "/stats/policy-versions", PolicyVersionPage.model_validate_json, query
        )
        if not page.entries:
            raise NotFoundError(
                f"You have no policy {ref!r} on {self._server}. "
                "Name another owner's version by its UUID."
            )
        return max(page.entries, key=lambda entry: entry.version).id

    def policy_episodes(
        self, version_id: UUID, *, limit: int = 50, cursor: str | None = None
    ) -> SummaryPage:
        return self._summaries(f"/v2/policy-versions/{version_id}", limit, cursor)

    def round_episodes(
        self, round_id: str, *, limit: int = 50, cursor: str | None = None
    ) -> SummaryPage:
        return self._summaries(f"/v2/rounds/{_segment(round_id)}", limit, cursor)

    def coworld(self, coworld_id: str) -> Coworld:
        return self._api.call(f"/v2/coworlds/{_segment(coworld_id)}", Coworld.model_validate_json)

    def viewer_session(self, row: EpisodeRow, *, game_viewer: bool = False) -> ViewerSession:
        """Returns a page on the server that shows an episode's replay.

        A filmroom server prefers its own viewer, unless `game_viewer` asks for the game's.
        """
        return self._api.call(
            "/v2/coworlds/replays/session",
            ViewerSession.model_validate_json,
            {"game_viewer": game_viewer or None},
            method="POST",
            body={
                "coworld_id": row.coworld_id,
                "episode_id": str(row.episode_id),
                "replay_uri": row.replay_url,
            },
        )

    def _summaries(self, owner_path: str, limit: int, cursor: str | None) -> SummaryPage:
        query = {"limit": limit, "cursor": cursor}
        parse = SummaryPage.model_validate_json
        return self._api.call(f"{owner_path}/episode-requests", parse, query)

    def _seat_file(self, episode_id: str, route: str, seat: int) -> bytes:
        for participant in self.episode(episode_id).participants:
            if participant.position == seat and isinstance(participant, PolicyParticipant):
                path = f"{_episode_path(episode_id)}/{participant.policy_version_id}/{route}/{seat}"
                return self._api.call(path, bytes)
        raise NotFoundError(f"{episode_id} has no policy in seat {seat}.")


def _episode_path(episode_id: str) -> str:
    return f"{_EPISODES}/{_segment(episode_id)}"


def _segment(identifier: str) -> str:
    """Returns an id, quoted as one segment of a URL's path."""
    if not identifier.strip("."):
        raise NotFoundError(f"{identifier!r} is not an id.")
    return quote(identifier, safe="", errors="replace")
