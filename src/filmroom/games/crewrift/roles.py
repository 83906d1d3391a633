"""The two roles, as people spell them."""

from filmroom.errors import InputError

_SPELLINGS = {
    **dict.fromkeys(("crew", "crewmate"), "crew"),
    **dict.fromkeys(("imposter", "impostor", "imp"), "imposter"),
}


def role_named(word: str) -> str:
    if role := _SPELLINGS.get(word.strip().lower()):
        return role
    raise InputError(f"The role {word!r} is neither crew nor imposter.")
