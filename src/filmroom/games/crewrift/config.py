"""A game's configuration, read and checked as the game does."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple, Self

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from filmroom._util.files import digest_of
from filmroom._util.files.spelling import folded, respelt
from filmroom.errors import InputError, did_you_mean
from filmroom.games.crewrift.kernel.state import CREW, IMPOSTER, MAX_PLAYERS, NOBODY, ROLE_NAMES
from filmroom.games.crewrift.roles import role_named
from filmroom.wire.documents import spelt_for

LEAGUE_MAP = "croatoan"
# The game allows 64 bits; 31 keep the kernel's products of two settings from overflowing.
_LARGEST = 2**31 - 1
_Int = Annotated[int, Field(ge=-_LARGEST, le=_LARGEST)]
_Count = Annotated[int, Field(ge=0, le=_LARGEST)]
_Positive = Annotated[int, Field(gt=0, le=_LARGEST)]
# A key that is less like any of ours may be one of a newer game's.
_TYPO_LIKENESS = 0.82
_PER_EPISODE_KEYS = ("seed", "tokens", "slots", "players")
_BEFORE_THESE_KEYS_EXISTED = {"gameInfoTicks": 0, "buttonResetsKillCooldowns": True}


def _either(default: object, *keys: str) -> Any:
    """A field with several keys, of which the first that is present wins."""
    return Field(default, validation_alias=AliasChoices(*keys))


class Slot(NamedTuple):
    """What the config says about one seat. Empty text and NOBODY mean that it says nothing."""

    name: str
    token: str
    role: int
    colour: str


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, alias_generator=to_camel)


class _SlotEntry(_Strict):
    role: str | None = None
    color: str | None = None
    token: str | None = None
    name: str | None = Field(None, exclude=True)


class _PlayerEntry(_Strict):
    name: str = Field(min_length=1)


class GameConfig(_Strict):
    """The game's config keys, in snake case, with its defaults. Unknown keys are ignored."""

    seed: int = Field(-1, ge=-1, lt=2**63)
    motion_scale: _Positive = 256
    accel: _Int = 76
    max_speed: _Int = 704
    friction_num: _Int = 144
    friction_den: _Positive = 256
    stop_threshold: _Int = 8
    kill_range: _Int = 20
    report_range: _Int = 20
    vent_range: _Int = 16
    kill_cooldown_ticks: _Count = 800
    button_resets_kill_cooldowns: bool = False
    task_complete_ticks: _Int = 72
    tasks_per_player: _Count = 8
    button_calls: _Count = _either(1, "numberOfButtonCalls", "buttonCalls")
    min_players: int = Field(8, ge=1, le=MAX_PLAYERS)
    imposter_count: _Count = 2
    auto_imposter_count: bool = _either(True, "imposterRatio", "autoImposterCount")
    start_wait_ticks: _Count = _either(120, "gameStartWaitTicks", "startWaitTicks")
    game_info_ticks: _Count = 72
    role_reveal_ticks: _Count = 120
    vote_timer_ticks: _Positive = 7200
    vote_result_ticks: _Count = 72
    message_cooldown_ticks: _Count = 100
    game_over_ticks: _Count = 360
    max_ticks: _Count = _either(10000, "maxGameTicks", "maxTicks")
    connect_timeout_ticks: _Count = 2880
    disconnect_timeout_ticks: _Count = 720
    closed_roster: bool = False
    map_path: str = _either("data/croatoan.resources", "mapPath", "map")
    slots: list[_SlotEntry] = Field([], max_length=MAX_PLAYERS)
    tokens: list[str] = Field([], max_length=MAX_PLAYERS, repr=False)
    players: list[_PlayerEntry] = Field([], max_length=MAX_PLAYERS)
    max_games: _Count = 0
    speed: _Positive = 1
    fast_mode: bool = True
    show_task_arrows: bool = True
    show_task_bubbles: bool = True
    show_player_labels: bool = True

    @classmethod
    def parse(cls, keys: object, *, recorded: bool = False) -> Self:
        """Checks a config. One `recorded` in a replay may lack keys that came later."""
        if not isinstance(keys, Mapping):
            raise InputError("The game config must be a JSON object.")
        implied: dict[str, Any] = dict(_BEFORE_THESE_KEYS_EXISTED) if recorded else {}
        if "imposterCount" in keys:
            implied["autoImposterCount"] = False
        try:
            if "player_names" in keys:
                raise InputError("Game config: player_names is no longer read; use players[].name.")
            return cls.model_validate(implied | dict(keys))
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(map(str, first["loc"]))
            raise InputError(f"Game config: {key}: {first['msg']}.") from None

    @model_validator(mode="after")
    def _check_slots(self) -> Self:
        table = self.slot_table()
        for what in ("name", "token"):
            given = [getattr(slot, what) for slot in table if getattr(slot, what)]
            if len(set(given)) < len(given):
                raise InputError(f"Game config: two slots have the same {what}.")
            if self.closed_roster and len(given) < max(len(table), self.min_players):
                raise InputError(
                    f"Game config: closedRoster needs minPlayers slots, each with a {what}."
                )
        return self

    @property
    def map_name(self) -> str:
        """The name in `mapPath`. That is untrusted, so it is never opened as a path."""
        path = self.map_path.strip() or LEAGUE_MAP
        name = re.split(r"[/\\]", path)[-1].removesuffix(".resources")
        if not re.fullmatch(r"\w[\w-]{0,63}", name):
            raise InputError(f"Game config: {self.map_path[:80]!r} does not name a map.")
        return name

    def slot_table(self) -> list[Slot]:
        """What `slots`, `tokens` and `players` say together."""
        size = max(len(self.slots), len(self.tokens), len(self.players))
        return [self._slot(number) for number in range(size)]

    def _slot(self, number: int) -> Slot:
        entry = self.slots[number] if number < len(self.slots) else _SlotEntry.model_construct()
        if entry.name is not None:
            raise InputError("Game config: slots[].name is no longer read; use players[].name.")
        try:
            role = NOBODY if entry.role is None else ROLE_NAMES.index(role_named(entry.role))
        except InputError as error:
            raise InputError(f"Game config: slots.{number}: {error}") from None
        name, token = "", entry.token or ""
        if number < len(self.tokens):
            if token not in ("", self.tokens[number]):
                raise InputError(f"Game config: slot {number} has two different tokens.")
            name, token = f"Player{number + 1}" if self.closed_roster else "", self.tokens[number]
        if number < len(self.players):
            name = self.players[number].name
        return Slot(name, token, role, entry.color or "")

    def imposters_among(self, players: int) -> int:
        """Returns how many imposters a game has when that many slots are filled."""
        wanted = self.imposter_count
        if self.auto_imposter_count:
            wanted = 0 if players < 5 else (players - 3) // 2
        pinned = [slot.role for slot in self.slot_table()[:players]]
        return max(pinned.count(IMPOSTER), min(wanted, players - 1, players - pinned.count(CREW)))

    def conditions(self) -> dict[str, str]:
        """The `config` and `config_digest` columns: every key but those that vary by episode."""
        shared = {key: value for key, value in self.keys().items() if key not in _PER_EPISODE_KEYS}
        return {"config": json.dumps(shared), "config_digest": digest_of(shared)[:12]}

    def keys(self) -> dict[str, Any]:
        """Every key as the game spells it, so that no reader falls back on a default."""
        return self.model_dump(by_alias=True, exclude_none=True)


def _as_the_game_spells(keys: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the keys in the game's spelling. A typo is refused, as the game would ignore it."""
    keys = respelt(keys, _KEYS)
    for key in keys.keys() - {*_KEYS, "player_names"}:
        if hint := did_you_mean(folded(key[:80]), _KEYS, listing=False, likeness=_TYPO_LIKENESS):
            raise InputError(f"Game config: unknown key {key[:80]!r}. {hint}")
    for key, entry in (("slots", _SlotEntry), ("players", _PlayerEntry)):
        if key in keys:
            keys[key] = spelt_for(entry, keys[key])
    return keys


_KEYS = [
    str(key)
    for field in GameConfig.model_fields.values()
    for key in getattr(field.validation_alias, "choices", [field.alias])
]


def playable_config(keys: Mapping[str, Any], seed: int = 0) -> GameConfig:
    """Returns a config with a seed, and with the names and tokens that a platform would fill in."""
    keys = _as_the_game_spells(keys)
    players = keys.get("players") or None
    seats = len(players) if isinstance(players, list) else keys.get("minPlayers", 8)
    if not isinstance(seats, int) or not 1 <= seats <= MAX_PLAYERS:
        raise InputError(f"Game config: a game has 1 to {MAX_PLAYERS} players.")
    filled = {
        "players": players or [{"name": f"Player{slot + 1}"} for slot in range(seats)],
        "tokens": [f"seat-{slot}" for slot in range(seats)],
        "seed": seed,
        "closedRoster": True,
        "minPlayers": seats,
    }
    config = GameConfig.parse({**keys, **filled})
    if config.max_ticks == 0:
        raise InputError("Game config: maxTicks must be above 0, or a local game might never end.")
    return config
