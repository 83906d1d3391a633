"""The parts of a Coworld manifest that it takes to play the game. The rest is ignored."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, PositiveFloat, ValidationError, field_validator, model_validator

from filmroom._util.files import read_json
from filmroom.errors import InputError
from filmroom.wire.base import Shape, first_problem
from filmroom.wire.programs import Command, Variables


class _Part(Shape):
    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, keys: Any) -> Any:
        return {k: v for k, v in keys.items() if v is not None} if isinstance(keys, dict) else keys


class Runnable(_Part):
    """A program. `run` names paths inside the image, and is empty for the image's entry point."""

    image: str | None = None
    run: Command = Field(default_factory=list)
    env: Variables = Field(default_factory=dict)

    @field_validator("env")
    @classmethod
    def _without_secrets(cls, env: dict[str, str]) -> dict[str, str]:
        """Only the hosted service can look these up. Here they come from the environment."""
        return {name: value for name, value in env.items() if not value.startswith("secret://")}


class PlayerStartup(_Part):
    port: int = Field(ge=1, le=65535)
    path: str = Field("/healthz", pattern=r"^/[!-~]*$")
    timeout_seconds: PositiveFloat = 1200


class ManifestPlayer(Runnable):
    id: str = Field(min_length=1)
    file: str | None = None
    startup: PlayerStartup | None = None


class GameSection(_Part):
    name: str = Field(min_length=1)
    version: str | None = Field(None, coerce_numbers_to_str=True)
    runnable: Runnable = Field(default_factory=Runnable)
    player_runtime: Literal["platform-hosted", "game-hosted"] = "platform-hosted"
    config_schema: dict[str, Any] = Field(default_factory=dict)
    results_schema: dict[str, Any] = Field(default_factory=dict)
    task_environments: Any = None


class ManifestVariant(_Part):
    id: str = "certification"
    game_config: dict[str, Any] = Field(default_factory=dict)
    players: list[Any] = Field(default_factory=list)


class Manifest(_Part):
    api_version: Literal["coworld.softmax.com/v1"] | None = Field(None, alias="apiVersion")
    game: GameSection
    player: list[ManifestPlayer] = Field(default_factory=list)
    variants: list[ManifestVariant] = Field(default_factory=list)
    certification: ManifestVariant | None = None
    episode_timeout_minutes: PositiveFloat = 20

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate(read_json(path))
        except ValidationError as error:
            raise InputError(f"{path} is not a Coworld manifest: {first_problem(error)}") from None

    def configs(self) -> dict[str, dict[str, Any]]:
        """Each variant's game config. The first is the hosted service's default."""
        listed = [*self.variants, *filter(None, [self.certification])]
        configs: dict[str, dict[str, Any]] = {}
        for variant in listed:
            keys = {key: value for key, value in variant.game_config.items() if key != "tokens"}
            configs.setdefault(variant.id, keys)
        return configs

    def config_key(self, key: str) -> dict[str, Any] | None:
        """The schema of one key of the config, if the game declares it."""
        keys = self.game.config_schema.get("properties")
        if not isinstance(keys, dict) or key not in keys:
            return None
        return keys[key] if isinstance(keys[key], dict) else {}
