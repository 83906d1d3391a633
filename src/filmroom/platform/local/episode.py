"""One stored episode: who may read which of its files, and how the API shows it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from statistics import fmean
from typing import Any, NamedTuple

from filmroom.platform.local.store import StoreRow
from filmroom.platform.refs import EPISODE_PREFIX
from filmroom.policies.version import PolicyVersion
from filmroom.wire.artifacts import Category, ManifestEntry, SeatEvidence
from filmroom.wire.base import FINAL_STATUSES
from filmroom.wire.episodes import BulkEntry, EpisodeRow, EpisodeSummary, EpisodeView
from filmroom.wire.jobs import EpisodeJob, SeatJob
from filmroom.wire.layout import FILE_KINDS, PLAYER_STATUS, SEAT_CATEGORIES, file_name


class FileRef(NamedTuple):
    """A published file: whose it is, its name in the runner's layout, and its object's key."""

    episode_id: str
    name: str
    key: str


Link = Callable[[FileRef], str]
"""Gives the address of a file."""

_SHARED_FILES = (
    *(kind.name for category, kind in FILE_KINDS.items() if category not in SEAT_CATEGORIES),
    PLAYER_STATUS,
)


def as_time(seconds: float | None) -> datetime | None:
    """Returns a stored number of seconds as a time in UTC."""
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


@dataclass(frozen=True)
class StoredEpisode:
    """An episode's record, joined to its batch and its policies.

    Attributes:
        files: The size of each published file. Evidence is sealed in the write that ends the
            episode, so this is empty before and complete after.
    """

    id: str
    number: int
    revision: int
    status: str
    plan: dict[str, Any]
    outcome: dict[str, Any]
    files: dict[str, int]
    digests: Mapping[str, Sequence[str]]
    lease: str | None
    ended_at: float | None
    batch: StoreRow
    seats: list[PolicyVersion]

    @property
    def is_final(self) -> bool:
        """Whether the episode has ended, and its evidence is sealed."""
        return self.status in FINAL_STATUSES

    @property
    def config(self) -> dict[str, Any]:
        """The game config: the variant's, the plan's changes, and the seed if it takes one."""
        config: dict[str, Any] = self.batch.config | self.plan["config"]
        if isinstance(config.get("seed"), int):
            config["seed"] = self.plan["seed"]
        return config

    @property
    def version(self) -> str:
        """Distinguishes these files from those of any other attempt at the same episode."""
        return f"{round((self.ended_at or 0) * 1e6):x}"

    @property
    def folder(self) -> str:
        """Where among the objects the current attempt's files are."""
        return f"{self.lease}/{self.id}" if self.lease else self.id

    def file(self, name: str) -> FileRef:
        """One of its files."""
        return FileRef(self.id, name, f"{self.folder}/{name}")

    def etag(self, name: str) -> str:
        """Returns a file's HTTP ETag. For a file in a bucket, that is the bucket's."""
        return self.digests[name][0] if self.digests else f'"{self.version}"'

    def job(self, game: str) -> EpisodeJob:
        """What a runner needs to play this episode."""
        salts = self.plan["salts"] or [0] * len(self.seats)
        seats = [
            SeatJob(
                policy=policy.label,
                build=policy.build,
                salt=salts[seat],
                traced=seat in self.plan["traced"],
            )
            for seat, policy in enumerate(self.seats)
        ]
        seed, version = self.plan["seed"], self.batch.game_version
        return EpisodeJob(game=game, config=self.config, seed=seed, seats=seats, version=version)

    def seats_of(self, user: str) -> list[int]:
        """The seats whose policy this user owns."""
        return [seat for seat, policy in enumerate(self.seats) if policy.owner == user]

    def readable_files(self, user: str) -> list[str]:
        """The published files that a user who can see the episode may read."""
        own = (file_name(kind, seat) for seat in self.seats_of(user) for kind in SEAT_CATEGORIES)
        return [name for name in (*_SHARED_FILES, *own) if name in self.files]

    def seat_evidence(self, seat: int) -> SeatEvidence:
        """Which of a seat's files exist."""
        return SeatEvidence(
            position=seat,
            policy_version_id=self.seats[seat].id,
            policy_name=self.seats[seat].name,
            has_log=file_name("player_logs", seat) in self.files,
            has_artifact=file_name("player_artifact", seat) in self.files,
        )

    def row(self, coworld_id: str, link: Link) -> EpisodeRow:
        """Returns the episode's full row in the API."""
        uuid = self.id.removeprefix(EPISODE_PREFIX)
        return EpisodeRow.model_validate(
            self._summary(coworld_id, link)
            | self._results()
            | {
                "requester_user_id": self.batch.requester,
                "seed": self.plan["seed"],
                "job_id": uuid,
                "episode_id": uuid if self.files else None,
                "error_type": self.outcome.get("error_type"),
                "failed_policy_index": self.outcome.get("failed_policy_index"),
                "game_config": self.config,
                "experience_request_id": self.batch.id,
                "coworld_version": self.batch.game_version,
                "tags": self.plan["tags"],
            }
        )

    def summary(self, coworld_id: str, link: Link) -> EpisodeSummary:
        """The form for lists by policy and by round."""
        return EpisodeSummary.model_validate(self._summary(coworld_id, link))

    def bulk_entry(self, view: EpisodeView, link: Link) -> BulkEntry:
        """The form for bulk reads and the feed."""
        fields = {
            "id": self.id,
            "experience_request_id": self.batch.id,
            "created_at": as_time(self.batch.created_at),
            "status": self.status,
            "error_type": self.outcome.get("error_type"),
            "evidence_state": "sealed" if self.is_final else "pending",
        }
        if view == "results":
            fields |= self._results() | {"replay_url": self._replay_url(link)}
        return BulkEntry.model_validate(fields)

    def manifest_entries(
        self, user: str, include: Sequence[Category], agents: Sequence[int], link: Link
    ) -> Iterator[ManifestEntry]:
        """The asked-for files. Another owner's seat is listed only if `agents` names it."""
        own = self.seats_of(user)
        seats = sorted(set(agents)) or own
        for category in FILE_KINDS:
            if category not in include:
                continue
            for seat in seats if category in SEAT_CATEGORIES else (None,):
                yield self._manifest_entry(category, seat, seat is None or seat in own, link)

    def _manifest_entry(
        self, category: Category, seat: int | None, allowed: bool, link: Link
    ) -> ManifestEntry:
        name = file_name(category, seat)
        fields: dict[str, Any] = {
            "episode_request_id": self.id,
            "category": category,
            "position": seat,
            "artifact_id": f"{self.id.removeprefix(EPISODE_PREFIX)}:{category}:{seat}",
            "version": None,
            "filename": name.rpartition("/")[2],
            "media_type": FILE_KINDS[category].media_type,
        }
        if not allowed:
            fields["state"] = "unavailable"
        elif name not in self.files:
            fields["state"] = "not_produced" if self.is_final else "pending"
        else:
            fields |= {
                "state": "ready",
                "version": self.version,
                "etag": self.etag(name),
                "sha256": self.digests[name][1] if self.digests else None,
                "size": self.files[name],
                "url": link(self.file(name)),
            }
        return ManifestEntry.model_validate(fields)

    def _replay_url(self, link: Link) -> str | None:
        return link(self.file("replay")) if "replay" in self.files else None

    def _summary(self, coworld_id: str, link: Link) -> dict[str, Any]:
        return {
            "id": self.id,
            "status": self.status,
            "coworld_id": coworld_id,
            "round_id": self.batch.round_id,
            "replay_url": self._replay_url(link),
            "policy_version_ids": [policy.id for policy in self.seats],
            "created_at": as_time(self.batch.created_at),
        }

    def _results(self) -> dict[str, Any]:
        scores = self.outcome.get("scores") or []
        by_version: dict[Any, list[float]] = {}
        for policy, score in zip(self.seats, scores, strict=False):
            by_version.setdefault(policy.id, []).append(score)
        return {
            "participants": [policy.in_seat(seat) for seat, policy in enumerate(self.seats)],
            "scores": [
                {"policy_version_id": version_id, "score": fmean(its_scores)}
                for version_id, its_scores in by_version.items()
            ],
            "participant_scores": [
                {"position": seat, "score": score} for seat, score in enumerate(scores)
            ],
            "error": self.outcome.get("error"),
        }
