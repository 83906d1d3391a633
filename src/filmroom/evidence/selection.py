"""Reading any number of batches or episodes, although one request may name only fifty."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from filmroom.errors import InputError
from filmroom.platform.errors import PlatformError
from filmroom.platform.protocol import Platform
from filmroom.platform.refs import BATCH_PREFIX, common_prefix
from filmroom.wire.artifacts import Category, ManifestPage
from filmroom.wire.base import MAX_IDS, MAX_PAGE
from filmroom.wire.episodes import BulkPage, EpisodeSummary, EpisodeView, SummaryPage


def select(ids: Iterable[str], *, batches_only: bool = False) -> list[str]:
    """Returns the ids sorted and without repeats. Raises `InputError` unless they are one kind."""
    selected = sorted(set(ids))
    prefix = common_prefix(selected)
    if batches_only and prefix != BATCH_PREFIX:
        raise InputError("Only batches can be watched. Give ids that start with xreq_.")
    if prefix is None:
        raise InputError("Give batch ids (xreq_...) or episode ids (ereq_...), never both.")
    return selected


def in_groups(ids: Sequence[str]) -> list[Sequence[str]]:
    """Returns the ids in groups of as many as one request may name."""
    return [ids[start : start + MAX_IDS] for start in range(0, len(ids), MAX_IDS)]


def episode_pages(
    platform: Platform,
    ids: Iterable[str],
    *,
    view: EpisodeView = "progress",
    statuses: Sequence[str] = (),
    limit: int = MAX_PAGE,
    cursor: str | None = None,
) -> Iterator[BulkPage]:
    """Yields the pages of the selected episodes, from a cursor on.

    Up to fifty ids, cursors are the platform's own. Beyond that they also hold a group's number.
    """
    groups = in_groups(select(ids))
    first = 0
    if cursor and len(groups) > 1:
        named, colon, cursor = cursor.partition(":")
        if not colon or named not in map(str, range(len(groups))):
            raise InputError("That cursor is not from these ids. Start again without it.")
        first = int(named)
    for number in range(first, len(groups)):
        while True:
            page = platform.episodes(
                groups[number], view=view, statuses=statuses, limit=limit, cursor=cursor or None
            )
            cursor = _advanced(cursor, page.next_cursor)
            if len(groups) > 1 and cursor:
                page.next_cursor = f"{number}:{cursor}"
            elif number + 1 < len(groups):
                page.next_cursor = f"{number + 1}:"
            yield page
            if cursor is None:
                break


def manifest_pages(
    platform: Platform,
    ids: Sequence[str],
    include: Sequence[Category],
    *,
    agents: Sequence[int] = (),
    deadline: float | None = None,
) -> Iterator[ManifestPage]:
    """Yields every page of the selected episodes' files. Each is requested only when needed."""
    for group in in_groups(ids):
        cursor = None
        while True:
            page = platform.manifest(
                group, include, agents=agents, cursor=cursor, deadline=deadline
            )
            yield page
            if (cursor := _advanced(cursor, page.next_cursor)) is None:
                break


def league_pages(
    platform: Platform,
    *,
    policy: str | None = None,
    round_id: str | None = None,
    limit: int = 100,
    cursor: str | None = None,
) -> Iterator[SummaryPage]:
    """Yields the pages of a policy version's episodes or of a round's, from a cursor on."""
    if policy is not None and round_id is None:
        read = partial(platform.policy_episodes, platform.policy_version_id(policy))
    elif round_id is not None and policy is None:
        read = partial(platform.round_episodes, round_id)
    else:
        raise InputError("Give either --policy or --round, never both.")
    while True:
        page = read(limit=limit, cursor=cursor)
        yield page
        if (cursor := _advanced(cursor, page.next_cursor)) is None:
            return


def league_episodes(
    platform: Platform, *, policy: str | None = None, round_id: str | None = None
) -> Iterator[EpisodeSummary]:
    """Yields a policy version's episodes or a round's, the newest first."""
    for page in league_pages(platform, policy=policy, round_id=round_id):
        yield from page.entries


def _advanced(cursor: str | None, following: str | None) -> str | None:
    if following and following == cursor:
        raise PlatformError("The server gave the same cursor twice, so its pages would never end.")
    return following or None
