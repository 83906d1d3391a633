"""Crewrift's two roles, and the ways in which people spell them."""

from filmroom._util.files.spelling import folded
from filmroom.errors import InputError

ROLES = ("crew", "imposter")
OTHER_GAME = "Another game needs its own lab: `filmroom init DIR --manifest FILE`."
_SPELLINGS = {
    **dict.fromkeys(("crew", "crewmate", "crewmates", "crewmember"), "crew"),
    **dict.fromkeys(("imposter", "impostor", "imposters", "impostors", "imp"), "imposter"),
}


def role_named(word: str) -> str:
    """Returns `crew` or `imposter` for any usual spelling, and raises `InputError` otherwise."""
    if role := _SPELLINGS.get(folded(word)):
        return role
    raise InputError(f"The role {word[:80]!r} is neither crew nor imposter.")
