"""Everything that one user may read on the local platform. Every access rule is applied here."""

import json
import time
from collections.abc import Callable, Generator, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple
from uuid import UUID

from filmroom.errors import InputError
from filmroom.platform.errors import ForbiddenError, NotFoundError, RejectedError, TransferError
from filmroom.platform.local.episode import Link, StoredEpisode
from filmroom.platform.local.feed import CHECK_SECONDS, Feed, has_news
from filmroom.platform.local.game import HostedGame
from filmroom.platform.local.objects import Objects
from filmroom.platform.local.paging import check_limit, check_selection, read_cursor, write_cursor
from filmroom.platform.local.policies import PolicyRegistry
from filmroom.platform.local.records import Condition, Records, visible_to
from filmroom.platform.local.store import Store, StoreRow
from filmroom.platform.local.tables import appearances, batches, episodes
from filmroom.platform.refs import BATCH_PREFIX, as_uuid
from filmroom.wire.artifacts import (
    ArtifactKind,
    Category,
    ManifestEntry,
    ManifestPage,
    SeatEvidence,
)
from filmroom.wire.base import MAX_IDS, MAX_PAGE, MAX_WAIT_SECONDS
from filmroom.wire.batches import BatchDetail, BatchPage
from filmroom.wire.catalog import Coworld
from filmroom.wire.episodes import BulkPage, ChangePage, EpisodeRow, EpisodeView, SummaryPage
from filmroom.wire.jobs import EpisodeJob
from filmroom.wire.layout import PLAYER_STATUS, file_name

_ARTIFACT_FILES = {
    "results": file_name("results"),
    "replay": file_name("replay"),
    "logs": file_name("game_logs"),
    "error-info": file_name("error_info"),
    "player-status": PLAYER_STATUS,
}


class StoredFile(NamedTuple):
    """A published file. `read` gives its bytes from an offset."""

    size: int
    etag: str
    read: Callable[[int], Generator[bytes, None, None]]


class Reader:
    """The reading half of `LocalPlatform`. `Platform` documents the methods that it shares.

    Attributes:
        game: The hosted game.
        user: Whose view this is.
    """

    def __init__(self, store: Store, objects: Objects, game: HostedGame, user: str) -> None:
        self.game = game
        self.user = user
        self._store = store
        self._objects = objects
        self._link: Link = lambda file: f"{objects.address}/{file.key}"
        self._policies = PolicyRegistry(store)
        self._records = Records(store, self._policies, game)
        self._feed = Feed(store, self._records)

    def batches(
        self, *, mine: bool = False, limit: int = 50, cursor: str | None = None
    ) -> BatchPage:
        check_limit(limit, 1000)
        conditions = [batches.c.requester == self.user if mine else visible_to(self.user)]
        if cursor:
            conditions.append(batches.c.number < read_cursor(cursor, 1)[0])
        found = self._records.batches(*conditions, limit=limit + 1)
        return BatchPage(
            entries=self._records.batch_rows(found[:limit]), next_cursor=_cursor_after(found, limit)
        )

    def batch(self, batch_id: str) -> BatchDetail:
        [row] = self._records.batch_rows([self._batch(batch_id)])
        its_episodes = self._records.episodes(episodes.c.batch_id == batch_id)
        return BatchDetail(**dict(row), episodes=[self._row(episode) for episode in its_episodes])

    def episodes(
        self,
        ids: Sequence[str],
        *,
        view: EpisodeView = "progress",
        statuses: Sequence[str] = (),
        limit: int = MAX_PAGE,
        cursor: str | None = None,
    ) -> BulkPage:
        check_limit(limit, MAX_PAGE)
        selected, unavailable = self._select(ids, MAX_IDS)
        conditions = [selected, episodes.c.number > (read_cursor(cursor, 1)[0] if cursor else 0)]
        if statuses:
            conditions.append(episodes.c.status.in_(statuses))
        found = self._records.episodes(*conditions, limit=limit + 1)
        return BulkPage(
            entries=[episode.bulk_entry(view, self._link) for episode in found[:limit]],
            unavailable_ids=unavailable,
            next_cursor=_cursor_after(found, limit),
            observed_at=datetime.now(UTC),
        )

    def changes(
        self,
        batch_ids: Sequence[str],
        *,
        view: EpisodeView = "progress",
        cursor: str | None = None,
        wait_seconds: float = 0,
        deadline: float | None = None,
    ) -> ChangePage:
        until = time.monotonic() + min(wait_seconds, MAX_WAIT_SECONDS)
        until = until if deadline is None else min(until, deadline)
        while True:
            seen = self.revision()
            page = self._feed.page(self.user, batch_ids, view, cursor, self._link)
            if has_news(page) or time.monotonic() >= until:
                return page
            while self.revision() == seen and time.monotonic() < until:
                time.sleep(CHECK_SECONDS)

    def revision(self) -> int:
        """Returns a number that rises with every write. Until it does, the feed has nothing new."""
        return self._store.revision()

    def manifest(
        self,
        ids: Sequence[str],
        include: Sequence[Category],
        *,
        agents: Sequence[int] = (),
        cursor: str | None = None,
        deadline: float | None = None,
    ) -> ManifestPage:
        if not include:
            raise RejectedError("Include at least one category.")
        # The official CLI asks again for a whole page's episodes when their links have expired.
        selected, unavailable = self._select(ids, MAX_PAGE)
        first, skip = read_cursor(cursor, 2) if cursor else (0, 0)
        found = self._records.episodes(selected, episodes.c.number >= first, limit=MAX_PAGE + 1)
        page = ManifestPage(entries=[], unavailable_ids=unavailable, next_cursor=None)
        for episode in found[:MAX_PAGE]:
            entries = episode.manifest_entries(self.user, include, agents, self._link)
            for index, entry in enumerate(entries):
                if len(page.entries) == MAX_PAGE:
                    page.next_cursor = write_cursor(episode.number, index)
                    return page
                if episode.number > first or index >= skip:
                    page.entries.append(self._with_digest(entry, episode))
        if len(found) > MAX_PAGE:
            page.next_cursor = write_cursor(found[-1].number, 0)
        return page

    def read(self, entry: ManifestEntry, start: int = 0) -> Generator[bytes, None, None]:
        name = file_name(entry.category, entry.position)
        try:
            file = self.stored_file(entry.episode_request_id, name)
            if entry.etag != file.etag:
                raise TransferError(f"{name} of {entry.episode_request_id} has changed.", 412)
            yield from file.read(start)
        except NotFoundError as error:
            raise TransferError(str(error), error.status) from None

    def stored_file(self, episode_id: str, name: str) -> StoredFile:
        """A published file that this user may read, by its name in the runner's layout."""
        return self._stored_file(self._episode(episode_id), name)

    def files(self, episode_id: str) -> dict[str, bytes]:
        """Every file of an episode that this user may read, by its name in the runner's layout."""
        episode = self._episode(episode_id)
        return {name: self._file(episode, name) for name in episode.readable_files(self.user)}

    def job(self, episode_id: str) -> EpisodeJob:
        """Returns an episode's job. It has every seat's source, so only the owner may see it."""
        return self._episode(episode_id).job(self.game.name)

    def episode(self, episode_id: str) -> EpisodeRow:
        return self._row(self._episode(episode_id))

    def artifact(self, episode_id: str, kind: ArtifactKind) -> bytes:
        episode = self._episode(episode_id)
        if kind == "game-config":
            return json.dumps(episode.config).encode()
        if kind == "spec":
            spec = {key: episode.plan[key] for key in ("roster", "seed", "salts", "traced")}
            return json.dumps(spec | {"game_config": episode.config}).encode()
        return self._file(episode, _ARTIFACT_FILES[kind])

    def readable_seats(self, episode_id: str) -> list[SeatEvidence]:
        episode = self._episode(episode_id)
        return [episode.seat_evidence(seat) for seat in episode.seats_of(self.user)]

    def player_log(self, episode_id: str, seat: int) -> bytes:
        return self._seat_file(episode_id, "player_logs", seat)

    def player_artifact(self, episode_id: str, seat: int) -> bytes:
        return self._seat_file(episode_id, "player_artifact", seat)

    def policy_version_id(self, ref: str) -> UUID:
        if version_id := as_uuid(ref):
            return version_id
        try:
            found = self._policies.find(ref)
        except InputError as error:
            raise NotFoundError(str(error)) from None
        if found.owner != self.user:
            raise NotFoundError(f"{found.label} is not yours. Name it by its id, {found.id}.")
        return found.id

    def policy_episodes(
        self, version_id: UUID, *, limit: int = 50, cursor: str | None = None
    ) -> SummaryPage:
        try:
            self._policies.find(str(version_id))
        except InputError:
            raise NotFoundError(f"There is no policy version {version_id}.") from None
        sat_in = appearances.c.policy_version_id == str(version_id)
        return self._summaries(sat_in, limit, cursor, by_policy=True)

    def round_episodes(
        self, round_id: str, *, limit: int = 50, cursor: str | None = None
    ) -> SummaryPage:
        in_round = batches.c.round_id == round_id
        if not self._records.batches(in_round, visible_to(self.user), limit=1):
            raise NotFoundError(f"There is no round {round_id}, or it is private.")
        return self._summaries(in_round, limit, cursor)

    def batch_episodes(
        self, batch_id: str, *, limit: int = 50, cursor: str | None = None
    ) -> SummaryPage:
        """One page of a batch's episodes, the newest first."""
        return self._summaries(episodes.c.batch_id == self._batch(batch_id).id, limit, cursor)

    def coworld(self, coworld_id: str) -> Coworld:
        game = self.game
        if coworld_id != game.coworld_id:
            raise NotFoundError(f"There is no game {coworld_id} here, only {game.coworld_id}.")
        return Coworld(
            id=coworld_id, name=game.name, version=game.version, manifest=game.manifest or {}
        )

    def _batch(self, batch_id: str) -> StoreRow:
        if found := self._records.batches(batches.c.id == batch_id, visible_to(self.user)):
            return found[0]
        raise NotFoundError(f"There is no batch {batch_id}, or it is private.")

    def _episode(self, episode_id: str) -> StoredEpisode:
        if found := self._records.episodes(episodes.c.id == episode_id, visible_to(self.user)):
            return found[0]
        raise NotFoundError(f"There is no episode {episode_id}, or it is private.")

    def _row(self, episode: StoredEpisode) -> EpisodeRow:
        return episode.row(self.game.coworld_id, self._link)

    def _select(self, ids: Sequence[str], most: int) -> tuple[Condition, list[str]]:
        """The visible episodes that the ids select, and the ids that select nothing."""
        visible = visible_to(self.user)
        if check_selection(ids, most) == BATCH_PREFIX:
            known = {batch.id for batch in self._records.batches(batches.c.id.in_(ids), visible)}
            return episodes.c.batch_id.in_(known), sorted(set(ids) - known)
        known = self._records.episode_ids(episodes.c.id.in_(ids), visible)
        return episodes.c.id.in_(known), sorted(set(ids) - known)

    def _summaries(
        self, condition: Condition, limit: int, cursor: str | None, by_policy: bool = False
    ) -> SummaryPage:
        among = appearances.join(episodes) if by_policy else episodes
        # Ordering by the appearance's copy of the number lets the search stop at the page's end.
        number = appearances.c.episode_number if by_policy else episodes.c.number
        check_limit(limit, 100)
        conditions = [condition, visible_to(self.user)]
        if cursor:
            conditions.append(number < read_cursor(cursor, 1)[0])
        found = self._records.episodes(
            *conditions, order=[number.desc()], limit=limit + 1, among=among
        )
        coworld_id = self.game.coworld_id
        return SummaryPage(
            entries=[episode.summary(coworld_id, self._link) for episode in found[:limit]],
            next_cursor=_cursor_after(found, limit),
        )

    def _seat_file(self, episode_id: str, category: Category, seat: int) -> bytes:
        episode = self._episode(episode_id)
        if not 0 <= seat < len(episode.seats):
            raise NotFoundError(
                f"{episode_id} has seats 0 to {len(episode.seats) - 1}, not {seat}."
            )
        if seat not in episode.seats_of(self.user):
            raise ForbiddenError(
                f"Seat {seat} was played by {episode.seats[seat].label}. "
                "Only its owner may read its log and artifact."
            )
        return self._file(episode, file_name(category, seat))

    def _file(self, episode: StoredEpisode, name: str) -> bytes:
        return b"".join(self._stored_file(episode, name).read(0))

    def _stored_file(self, episode: StoredEpisode, name: str) -> StoredFile:
        if name not in episode.readable_files(self.user):
            raise NotFoundError(f"{episode.id} is {episode.status} and has no {name}.")
        read = partial(self._objects.read, episode.file(name).key)
        return StoredFile(episode.files[name], episode.etag(name), read)

    def _with_digest(self, entry: ManifestEntry, episode: StoredEpisode) -> ManifestEntry:
        # Hashed when first asked for: hashing on publication would slow every episode.
        if entry.version is not None and entry.sha256 is None:
            name = file_name(entry.category, entry.position)
            entry.sha256 = self._objects.sha256(episode.file(name).key)
        return entry


def _cursor_after(found: Sequence[StoreRow | StoredEpisode], limit: int) -> str | None:
    """The cursor for the next page, given a query that asked for one more than `limit`."""
    return write_cursor(found[limit - 1].number) if len(found) > limit else None
