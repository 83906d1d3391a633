"""The base of the files that people write and the record that filmroom keeps."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from filmroom.errors import InputError, did_you_mean
from filmroom.files import read_toml
from filmroom.wire.base import first_problem


class Document(BaseModel):
    """Frozen, and strict about keys: a misspelt one would otherwise silently do nothing."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, keys: Any) -> Any:
        if not isinstance(keys, Mapping):
            return keys
        keys = {str(key).lower().replace("-", "_"): value for key, value in keys.items()}
        for key in keys.keys() - cls.model_fields.keys():
            raise ValueError(f"unknown key {key!r}. {did_you_mean(key, cls.model_fields)}")
        return keys

    @classmethod
    def checked(cls, keys: Any, source: object) -> Self:
        """The document with these keys. `source` is for errors."""
        try:
            return cls.model_validate(keys)
        except ValidationError as error:
            raise InputError(f"{source}: {first_problem(error)}") from None

    @classmethod
    def read(cls, path: Path) -> Self:
        """Reads a TOML file."""
        return cls.checked(read_toml(path), path)
