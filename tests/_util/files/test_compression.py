import gzip
import random
import zlib

import pytest

from filmroom import InputError
from filmroom._util.files.compression import inflate, inflate_if_compressed
from filmroom._util.system import tell_once
from filmroom.plugin.generic.repeats import inflated
from tests._util.limits.oversized import gzip_bomb

CONTENT = random.Random(0).randbytes(50_000)
PACKED = gzip.compress(CONTENT)


@pytest.mark.parametrize(
    "packed",
    [
        PACKED,
        zlib.compress(CONTENT),
        gzip.compress(CONTENT[:9]) + gzip.compress(CONTENT[9:]),
        PACKED + bytes(40_000),
    ],
    ids=["gzip", "zlib", "two members", "padded"],
)
def test_whole_data_inflates(packed):
    assert inflate(packed, "It", strict=True) == (CONTENT, False)


def test_cut_or_trailing_data_is_salvaged_unless_that_is_refused():
    content, is_cut = inflate(PACKED[:30_000], "It")
    assert is_cut and len(content) > 29_000 and CONTENT.startswith(content)
    assert inflate(PACKED + b"more", "It") == (CONTENT, False)
    for packed, cause in ((PACKED[:30_000], "cut short"), (PACKED + b"more", "other data")):
        with pytest.raises(InputError, match=cause):
            inflate(packed, "It", strict=True)
    with pytest.raises(InputError, match="compression is damaged"):
        inflate(PACKED[:-8] + bytes(8), "It")
    assert inflate_if_compressed(b"plain", "It") == b"plain"


def test_the_limit_holds_to_the_byte_and_across_members():
    half = gzip.compress(bytes(5 * 2**20))
    assert len(inflate(half * 2, "It", 10 * 2**20).content) == 10 * 2**20
    with pytest.raises(InputError, match="It, inflated, is larger than the limit of 10 MiB"):
        inflate(half * 2 + gzip.compress(b"x"), "It", 10 * 2**20)


def test_an_unknown_games_replay_past_the_limit_stays_compressed_with_a_warning(caplog):
    tell_once.cache_clear()
    assert [*map(inflated, (PACKED, b"x^its own format"))] == [CONTENT, b"x^its own format"]
    assert caplog.messages == []
    huge = gzip_bomb(b"{", 300)
    assert inflated(huge) == huge
    [warning] = caplog.messages
    assert "limit of 256 MiB" in warning and "repeat" in warning
