"""Fixtures for the whole suite, which never leaves loopback."""

import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def require(present, reason):
    """Skips a test that cannot run on this machine. In CI everything must be there."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared():
    """The folder of reference episodes and data beside the checkout."""
    require(SHARED.is_dir(), "needs the reference data in ../shared")
    return SHARED


@pytest.fixture(scope="session", autouse=True)
def _offline(tmp_path_factory):
    """Keeps tests, and the commands they start, away from the user's files and public hosts."""
    scratch = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("FILMROOM_LAB", raising=False)
        patch.setenv("XDG_CACHE_HOME", str(scratch / "cache"))
        patch.setenv("SOFTMAX_CONFIG_DIR", str(scratch / "softmax"))
        # With this set, the map is read from disk or not at all; it is never downloaded.
        patch.setenv("FILMROOM_CREWRIFT_DATA", str(SHARED / "crewrift" / "map"))
        yield
