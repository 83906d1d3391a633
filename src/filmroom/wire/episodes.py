"""Episodes: the full row, its shorter forms, and the change feed."""

from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import Field, computed_field

from filmroom.wire.base import Shape

EpisodeView = Literal["progress", "results"]
EvidenceState = Literal["pending", "sealed"]


class _Participant(Shape):
    position: int

    def model_post_init(self, context: Any) -> None:
        # A saved row holds the computed label; kept as an unknown field it would print twice.
        if self.model_extra:
            self.model_extra.pop("label", None)


class PolicyParticipant(_Participant):
    """A policy version in one seat."""

    kind: Literal["policy"] = "policy"
    policy_version_id: UUID
    policy_id: UUID
    policy_name: str
    version: int
    player_id: str | None = None
    player_name: str | None = None
    is_filler: bool = False

    @computed_field  # type: ignore[prop-decorator]
    @property
    def label(self) -> str:
        """`name:vN`."""
        return f"{self.policy_name}:v{self.version}"


class HumanParticipant(_Participant):
    """A person in one seat."""

    kind: Literal["human"] = "human"
    user_id: str
    name: str

    @computed_field  # type: ignore[prop-decorator]
    @property
    def label(self) -> str:
        """The person's name."""
        return self.name


Participant = Annotated[PolicyParticipant | HumanParticipant, Field(discriminator="kind")]


class Score(Shape):
    """A policy version's score. A version that played several seats has one score."""

    policy_version_id: UUID
    score: float


class _Scored(Shape):
    @property
    def seat_scores(self) -> dict[int, float]:
        """The score of each seat: its own if the platform gives it, else its policy version's."""
        fields = dict(self)
        merged = {score.policy_version_id: score.score for score in fields["scores"] or ()}
        scores = {
            seat.position: merged[seat.policy_version_id]
            for seat in fields["participants"] or ()
            if isinstance(seat, PolicyParticipant) and seat.policy_version_id in merged
        }
        for seat in self._extra("participant_scores", list) or ():
            match seat:
                case {"position": int(position), "score": int(score) | float(score)}:
                    scores[position] = score
        return scores

    def _extra(self, name: str, kind: type) -> Any:
        value = (self.model_extra or {}).get(name)
        return value if isinstance(value, kind) else None


class EpisodeRow(_Scored):
    """All that a platform says about one episode.

    filmroom's own platform adds the fields `tags`, `experience_request_id`, `coworld_version`
    and `participant_scores`. They are read through properties, so that a row from elsewhere
    prints as it came.
    """

    id: str
    requester_user_id: str
    round_id: str | None = None
    mod_name: str | None = None
    env_config_name: str | None = None
    coworld_id: str | None = None
    seed: int | None = None
    max_steps: int | None = None
    status: str
    policy_version_ids: list[UUID]
    participants: list[Participant]
    job_id: UUID | None = None
    episode_id: UUID | None = None
    replay_url: str | None = None
    live_url: str | None = None
    error_type: str | None = None
    error: str | None = None
    failed_policy_index: int | None = None
    failed_agent_index: int | None = None
    scores: list[Score]
    created_at: datetime
    game_config: dict[str, Any] | None = None

    @property
    def tags(self) -> dict[str, str]:
        """The tags of the episode's plan."""
        return self._extra("tags", dict) or {}

    @property
    def experience_request_id(self) -> str | None:
        """The episode's batch, where the platform names it."""
        return self._extra("experience_request_id", str) or None

    @property
    def coworld_version(self) -> str | None:
        """The game's version, where the platform names it."""
        return self._extra("coworld_version", str) or None


class EpisodeSummary(Shape):
    """An episode in the list of a policy or a round."""

    id: str
    status: str
    coworld_id: str | None = None
    round_id: str | None = None
    replay_url: str | None = None
    policy_version_ids: list[UUID]
    created_at: datetime


class SummaryPage(Shape):
    """One page of a policy's or a round's episodes."""

    entries: list[EpisodeSummary]
    next_cursor: str | None


class BulkEntry(_Scored):
    """An episode in a bulk read. The last four fields come only with the `results` view."""

    id: str
    experience_request_id: str | None
    created_at: datetime
    status: str
    error_type: str | None
    evidence_state: EvidenceState
    scores: list[Score] | None = None
    participants: list[Participant] | None = None
    replay_url: str | None = None
    error: str | None = None


class BulkPage(Shape):
    """One page of a bulk read. Unknown and hidden selectors are in `unavailable_ids`."""

    entries: list[BulkEntry]
    unavailable_ids: list[str]
    next_cursor: str | None
    observed_at: datetime


class EpisodeChange(Shape):
    """An episode as of one revision, or a notice that it was removed."""

    id: str
    experience_request_id: str
    revision: int
    removed: bool
    episode: BulkEntry | None


class BatchProgress(Shape):
    """A watched batch, as every page of the feed repeats it."""

    id: str
    status: str
    episode_count: int


class ChangePage(Shape):
    """One page of the change feed."""

    batches: list[BatchProgress]
    phase: Literal["snapshot", "changes"]
    entries: list[EpisodeChange]
    next_cursor: str
    has_more: bool
    poll_after_seconds: int
    expires_at: datetime
