"""Seeded cases from the fuzzer: a spoilt file is read soundly or refused, and nothing else."""

from collections import Counter
from random import Random

import pytest

from benchmarks.fuzz import artifacts, maps, replays
from filmroom import InputError


@pytest.mark.slow
@pytest.mark.parametrize(
    ("parser", "cases", "outcomes"),
    [
        (replays, 100, {"verified", "truncated", "diverged", "refused"}),
        (maps, 30, {"verified", "refused"}),
        (artifacts, 400, {"read", "refused"}),
    ],
    ids=["replays", "maps", "artifacts"],
)
def test_a_spoilt_file_is_read_soundly_or_refused(tmp_path, parser, cases, outcomes):
    seen = Counter()
    with parser.target(tmp_path, None) as run_case:
        for case in range(cases):
            try:
                seen[run_case(Random(case))] += 1
            except InputError:
                seen["refused"] += 1
    assert outcomes <= seen.keys()
