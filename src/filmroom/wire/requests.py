"""The bodies that clients send."""

from difflib import get_close_matches
from typing import Any, Literal, Self
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator
from pydantic_core import from_json, to_json

_MAX_OVERRIDE_BYTES = 100_000


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", str_max_length=10_000)

    @model_validator(mode="before")
    @classmethod
    def _suggest_known_key(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                nearest = get_close_matches(str(key).lower(), cls.model_fields, n=1)
                hint = f"; did you mean {nearest[0]!r}?" if nearest else ""
                raise ValueError(f"unknown key {key!r}{hint}")
        return given


class PlayerChoice(_Body):
    """Who takes a seat: one policy version, or a draw from a league."""

    policy_ref: str | None = None
    top_n: int | None = Field(None, ge=1, le=100)
    random: bool | None = None

    @model_validator(mode="after")
    def _check_one_choice(self) -> Self:
        if [self.policy_ref is not None, bool(self.top_n), bool(self.random)].count(True) != 1:
            raise ValueError("give exactly one of policy_ref, top_n and random")
        return self


class RosterEntry(_Body):
    """One seat's player. With slot -1 it moves on by one open seat in each episode."""

    player: PlayerChoice
    slot: int = Field(-1, ge=-1)


class Target(_Body):
    """What a batch is played on."""

    coworld_id: str | None = None
    variant_id: str | None = None
    league_id: str | None = None
    league_name: str | None = None
    division_id: str | None = None
    division_name: str | None = None


class BatchRequest(_Body):
    """The body that creates a batch."""

    roster: list[RosterEntry] = Field(min_length=1)
    coworld_id: str | None = None
    variant_id: str | None = None
    target: Target | None = None
    num_episodes: int = Field(1, ge=1, le=100)
    game_config_overrides: dict[str, Any] | None = None
    private: bool = False
    idempotency_key: str | None = None
    title: str | None = None
    description: str | None = None
    notes: str | None = Field(None, max_length=1000)
    included_players: list[str] | None = None
    excluded_players: list[str] | None = None
    episode_player_llm_spend_limit_usd: float | None = None
    game_config_overlay_secret: str | None = None
    state: dict[str, Any] | None = None
    execution_backend: str | None = None
    llm_routing_override: str | None = None
    reporters: list[Any] | None = Field(None, max_length=10)

    @field_validator("game_config_overrides")
    @classmethod
    def _check_storable(cls, overrides: dict[str, Any] | None) -> dict[str, Any] | None:
        # They come back in every episode's row, so what cannot be written would spoil the batch.
        try:
            written = to_json(overrides)
            from_json(written, allow_inf_nan=False)
        except ValueError:
            raise ValueError("they must be plain JSON, with no NaN or deep nesting") from None
        if len(written) > _MAX_OVERRIDE_BYTES:
            raise ValueError(f"they may hold {_MAX_OVERRIDE_BYTES} bytes at most")
        return overrides


class SelectionRequest(_Body):
    """Says which batches may seat a policy."""

    selection_scope: Literal["any_request", "owner_visible"]


class ViewerRequest(BaseModel):
    """Asks for a page that shows one episode's replay."""

    coworld_id: str
    episode_id: UUID
    replay_uri: str
