"""Deterministic ids, so that the same steps give the same ids in any lab."""

import json
import re
from uuid import UUID, uuid5

from filmroom.errors import InputError

_NAMESPACE = UUID("6d1f0c0e-5b0a-4c47-9a53-f11a700a0001")
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")


def derive_id(*parts: str | int) -> UUID:
    """Returns the UUID of these parts, in this order."""
    return uuid5(_NAMESPACE, json.dumps(parts))


def check_name(name: str, kind: str) -> None:
    """Refuses a policy's or user's name that would need quoting in a path, address or command."""
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{name!r} cannot be a {kind} name. Use up to 100 ASCII letters, digits, dots, "
            "dashes and underscores, starting with a letter or digit."
        )
