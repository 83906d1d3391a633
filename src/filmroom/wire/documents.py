"""The base model of the files that people write, and of the record that filmroom keeps."""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError, model_validator

from filmroom._util.files import read_toml
from filmroom._util.files.spelling import respelt, spelt_as, with_decimal_point, with_known_keys
from filmroom.errors import InputError
from filmroom.wire.base import first_problem

Keyword = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)]
"""A name from a list that is known only later, and is all in lower case."""


class Document(BaseModel):
    """Frozen, and strict about keys: a misspelt one would otherwise silently do nothing.

    Keys and `Literal` choices may have any case and spacing, and a number a decimal comma.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, keys: Any) -> Any:
        if not isinstance(keys, Mapping):
            return keys
        known = with_known_keys(keys, cls.model_fields)
        return {key: _as_meant(value, key, _kinds(cls)[key]) for key, value in known.items()}

    @classmethod
    def checked(cls, keys: Any, source: object) -> Self:
        """Returns the document with these keys, or raises an `InputError` that names `source`."""
        try:
            return cls.model_validate(keys)
        except ValidationError as error:
            raise InputError(f"{source}: {first_problem(error)}") from None

    @classmethod
    def read(cls, path: Path) -> Self:
        """Reads a TOML file."""
        return cls.checked(read_toml(path), path)


def spelt_for(model: type[BaseModel], given: Any) -> Any:
    """Returns a JSON body with its keys as `model` spells them, and no other change."""
    if isinstance(given, list):
        return [spelt_for(model, item) for item in given]
    if not isinstance(given, dict):
        return given
    body = respelt(given, model.model_fields)
    for key in body.keys() & model.model_fields.keys():
        for kind in _kinds(model)[key]:
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                body[key] = spelt_for(kind, body[key])
    return body


@cache
def _kinds(model: type[BaseModel]) -> dict[str, list[Any]]:
    return {key: [*_leaves(field.annotation)] for key, field in model.model_fields.items()}


def _leaves(annotation: Any) -> Iterator[Any]:
    """The plain types and the literal choices that an annotation is made of."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        yield from parts
    elif origin is None:
        yield annotation
    else:
        for part in parts[:1] if origin is Annotated else parts:
            yield from _leaves(part)


def _as_meant(value: Any, key: str, kinds: list[Any]) -> Any:
    if not isinstance(value, str) or str in kinds:
        return value
    if choices := [kind for kind in kinds if isinstance(kind, str)]:
        return spelt_as(value, choices)
    try:
        return with_decimal_point(value.strip()) if float in kinds or int in kinds else value
    except ValueError as error:
        raise ValueError(f"{key}: {error}") from None
