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
    """Returns a word without case or separators: `Episode ID` and `episode_id` give the same."""
    return _GAPS.sub("", unicodedata.normalize("NFKC", word)).casefold()


def spelt_as(word: str, known: Collection[str]) -> str:
    """Returns the known word that differs only in case and separators, or else `word` itself."""
    if word in known:
        return word
    wanted = folded(word)
    return next((other for other in known if folded(other) == wanted), word)


def respelt(given: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    """Returns a mapping with its known keys in their usual spelling. Of two, the last is kept."""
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
    """Returns a number's text with a point for its decimal comma, and other text unchanged.

    Raises:
        ValueError: The comma could also be a thousands separator.
    """
    if _EITHER_WAY.fullmatch(text):
        whole, fraction = text.replace(",", ""), text.replace(",", ".")
        raise ValueError(f"{text} may be thousands or decimals. Write {whole} or {fraction}.")
    return text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text
