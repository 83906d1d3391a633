"""Completing and checking a game's documents by its manifest."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from filmroom.errors import InputError
from filmroom.wire.manifest import Manifest

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

TOKEN_PREFIX = "seat-token-"
"""Begins each token that filmroom makes, so that it can be told from the rest of a replay."""


def seated_config(
    config: Mapping[str, Any], manifest: Manifest | None, tokens: list[str], names: Sequence[str]
) -> dict[str, Any]:
    """The config as the game gets it: with tokens, and names if it wants some and has none.

    Raises:
        InputError: The manifest's schema refuses it.
    """
    seated = {**config, "tokens": tokens}
    if manifest:
        if "players" not in config and _wants_names(manifest):
            seated["players"] = [{"name": name} for name in _distinct(names)]
        if problem := schema_problem(seated, manifest.game.config_schema):
            raise InputError(f"The game's config_schema refuses the config: {problem}")
    return seated


def schema_problem(document: Any, schema: Mapping[str, Any]) -> str | None:
    """Why a document fails a JSON Schema, if it does. No reference is fetched."""
    if not schema:
        return None
    from jsonschema import exceptions
    from referencing.exceptions import Unresolvable

    try:
        error = exceptions.best_match(_validator(json.dumps(schema)).iter_errors(document))
    except (exceptions.SchemaError, Unresolvable, RecursionError) as broken:
        cause = str(broken).partition("\n")[0][:200]
        raise InputError(f"A schema in the manifest cannot be used: {cause}.") from None
    if error is None:
        return None
    place = ".".join(map(str, error.absolute_path))
    return f"{place}: {error.message[:300]}." if place else f"{error.message[:300]}."


@lru_cache(maxsize=16)
def _validator(schema_text: str) -> "Validator":
    """Cached, because checking a schema takes far longer than checking a document."""
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry

    schema = json.loads(schema_text)
    kind = validators.validator_for(schema, Draft202012Validator)
    kind.check_schema(schema)
    return kind(schema, registry=Registry())


def _wants_names(manifest: Manifest) -> bool:
    entry = (manifest.config_key("players") or {}).get("items")
    return isinstance(entry, dict) and "name" in (entry.get("properties") or ())


def _distinct(names: Sequence[str]) -> list[str]:
    seen = Counter[str]()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct
