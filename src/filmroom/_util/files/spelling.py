"""Keys and numbers as people write them."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

from filmroom.errors import did_you_mean

_GAPS = re.compile(r"[\s_-]+")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?")


@lru_cache(maxsize=4096)
def folded(word: str) -> str:
    """What `Episode ID`, `episodeId` and `episode_id` have in common."""
    return _GAPS.sub("", unicodedata.normalize("NFKC", word)).casefold()


def spelt_as(word: str, known: Collection[str]) -> str:
    """The known word that this one is but for case and spacing, or else the word itself."""
    if word in known:
        return word
    wanted = folded(word)
    return next((other for other in known if folded(other) == wanted), word)


def respelt(given: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    """The same values, with each key that is known in its usual spelling. The last one wins."""
    return {spelt_as(key, known): value for key, value in given.items()}


def with_known_keys(given: Mapping[Any, Any], known: Collection[str]) -> dict[str, Any]:
    """As `respelt`, for a file in which every key must be known.

    Raises:
        ValueError: A key is unknown, or is there in two spellings.
    """
    checked: dict[str, Any] = {}
    for written, value in given.items():
        if (key := spelt_as(str(written), known)) not in known:
            raise ValueError(f"unknown key {key[:80]!r}. {did_you_mean(key[:80], known)}")
        if key in checked:
            raise ValueError(f"the key {key!r} is there twice, in different spellings.")
        checked[key] = value
    return checked


def with_decimal_point(text: str) -> str:
    """A number's text with a point for its decimal comma. Other text is left as it is.

    Raises:
        ValueError: The comma may as well separate thousands.
    """
    if _EITHER_WAY.fullmatch(text):
        whole, fraction = text.replace(",", ""), text.replace(",", ".")
        raise ValueError(f"{text} may be thousands or decimals. Write {whole} or {fraction}.")
    return text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text
