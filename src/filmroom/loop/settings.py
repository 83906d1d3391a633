"""`filmroom.toml`: the game, the goal, the opponents and the budgets. See docs/loop.md."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from filmroom._util.files.spelling import spelt_as
from filmroom.errors import InputError
from filmroom.plugin.options import ProcessSettings
from filmroom.wire.documents import Document, Keyword
from filmroom.wire.ids import check_name
from filmroom.wire.programs import Command

MOST_DELAY_TICKS = 48


def _equal_weights(value: Any) -> Any:
    names = [value] if isinstance(value, str) else value
    if isinstance(names, list) and all(isinstance(name, str) for name in names):
        return {name: names.count(name) for name in names}
    return value


def _policy_name(name: str) -> str:
    try:
        check_name(name, "policy")
    except InputError as error:
        raise ValueError(str(error)) from None
    return name


def _address(given: str) -> str:
    if not given.strip().startswith(("http://", "https://")):
        raise ValueError(f"{given!r} is not a server's address. Start it with https://.")
    return given.strip().rstrip("/")


Weights = Annotated[dict[str, PositiveFloat], BeforeValidator(_equal_weights)]

_Platform = Annotated[str, BeforeValidator(lambda given: spelt_as(str(given), ["local"]))]


class GuardrailSetting(Document):
    """A metric that must be shown to worsen by less than `margin`."""

    metric: str
    margin: PositiveFloat
    role: str | None = None
    range: tuple[float, float] | None = None


class Goal(Document):
    """What a campaign is for. It stays fixed until a new one is started."""

    sentence: str = Field(min_length=1)
    shape: Literal["league", "rival", "robust", "tradeoff"] = "league"
    policy: str
    metric: str | None = None
    role: str | None = None
    effect: PositiveFloat | None = None
    range: tuple[float, float] | None = None
    fields: Weights = {}
    rival: str | None = None
    keep: list[GuardrailSetting] = []
    margin: PositiveFloat = 0.10

    @property
    def objective(self) -> str:
        """The metric to raise. A league is won on points."""
        return self.metric or ("score" if self.shape == "league" else "win_rate")

    @model_validator(mode="after")
    def _fits_its_shape(self) -> Self:
        if (self.shape == "rival") != (self.rival is not None):
            raise ValueError('shape = "rival" and a rival go together.')
        if self.shape == "tradeoff" and not (self.metric and self.keep):
            raise ValueError("a tradeoff needs the metric to raise, and at least one to keep.")
        if self.effect is None and self.objective != "win_rate":
            raise ValueError(f"state the effect worth finding, in the unit of {self.objective}.")
        return self


class FieldSettings(Document):
    """A named field: opponents, weighted by how often each is met, or the top of a leaderboard."""

    opponents: Weights = {}
    leaderboard: PositiveInt | None = None

    @model_validator(mode="after")
    def _has_someone(self) -> Self:
        if not (self.opponents or self.leaderboard):
            raise ValueError("a field needs opponents, or a number to take from the leaderboard.")
        return self


class EvalSettings(Document):
    """How the policy under test is seated."""

    seats: PositiveInt = 1
    roles: str = "rotate"
    slots: list[int] = []
    trace: float = Field(0.05, ge=0, le=1)
    decision_seconds: PositiveFloat = 2.0
    start_seconds: PositiveFloat = 60
    salted: bool = False
    delay_ticks: tuple[int, int] | None = None

    @model_validator(mode="after")
    def _delay_is_a_range(self) -> Self:
        low, high = self.delay_ticks or (0, 0)
        if not 0 <= low <= high <= MOST_DELAY_TICKS:
            raise ValueError(
                f"delay_ticks is [LOW, HIGH], in that order, from 0 to {MOST_DELAY_TICKS}."
            )
        return self


class Budget(Document):
    """Limits in episodes, and in `credits`. `plateau` is how many hypotheses in a row may fail."""

    episodes: PositiveInt = 4000
    baseline: PositiveInt = 160
    diagnosis: int = Field(0, ge=0)
    screen: PositiveInt = 600
    test: PositiveInt = 4000
    plateau: PositiveInt = 3
    credits: PositiveFloat | None = None


class ProposerSettings(Document):
    """What suggests the hypotheses of `optimize`. `command` and `seconds` are for `command`."""

    name: Keyword | None = None
    command: Command = []
    seconds: PositiveFloat = 1800


class HostedSettings(Document):
    """A campaign on a remote platform. See docs/campaigns.md."""

    league: str | None = None
    division: str | None = None
    name: Annotated[str, AfterValidator(_policy_name)] | None = None
    private: bool = True
    publish: Command = []
    publish_seconds: PositiveFloat = 1800
    uploads: int = Field(8, ge=2)
    match_seeds: bool | Literal["auto"] = "auto"
    batch: int = Field(5, ge=2, le=100)
    in_flight: int = Field(40, ge=1, le=100)
    pause_seconds: float = Field(1.0, ge=0)
    deadline_seconds: PositiveFloat = 3600
    patience_seconds: float = Field(900, ge=0)


class ConfirmSettings(Document):
    """Where a local lab confirms its signals, and against whom. See docs/confirm.md."""

    platform: Annotated[str, AfterValidator(_address)]
    leaderboard: PositiveInt | None = None
    opponents: Weights = {}
    seats: PositiveInt = 1
    variant: str | None = None
    effect: PositiveFloat | None = None
    margin: PositiveFloat | None = None
    episodes: PositiveInt = 2000


class Settings(Document):
    """A whole `filmroom.toml`."""

    game: str
    platform: _Platform = Field("local", pattern=r"^(local|https?://.+)$")
    variant: str | None = None
    map: str | None = None
    engine: str | None = None
    manifest: str | None = None
    process: ProcessSettings | None = None
    workers: PositiveInt | None = None
    executor: str = "pool"
    store: str | None = None
    objects: str | None = None
    config: dict[str, Any] = {}
    goal: Goal | None = None
    fields: dict[str, FieldSettings] = {}
    eval: EvalSettings = EvalSettings()
    budget: Budget = Budget()
    proposer: ProposerSettings = ProposerSettings()
    hosted: HostedSettings = HostedSettings()
    confirm: ConfirmSettings | None = None

    @model_validator(mode="after")
    def _confirms_a_local_goal(self) -> Self:
        if self.confirm and self.platform != "local":
            raise ValueError('[confirm] is for a lab that searches with platform = "local".')
        if self.confirm and self.goal is None:
            raise ValueError("[confirm] needs a [goal] to confirm.")
        return self

    @model_validator(mode="after")
    def _goal_names_fields(self) -> Self:
        if self.goal:
            if unknown := self.goal.fields.keys() - self.fields.keys():
                raise ValueError(
                    f"the goal names the field {min(unknown)!r}, which has no [fields] table."
                )
            needed = 2 if self.goal.shape == "robust" else 1
            if len(self.goal.fields or self.fields) < needed:
                raise ValueError(
                    f"a {self.goal.shape} goal needs at least {needed} of [fields.NAME]."
                )
        return self
