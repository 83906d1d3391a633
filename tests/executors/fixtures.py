"""Every executor, for suites that must pass on each. Import `executor` into a conftest."""

import atexit
from functools import cache
from importlib.util import find_spec

import pytest

from filmroom.executors.ray_executor import RayExecutor
from tests.conftest import require


@cache
def local_ray():
    """One Ray a test process, however many conftests import the fixture. It stays on loopback."""
    require(find_spec("ray"), "needs the ray extra")
    started = RayExecutor(workers=2)
    atexit.register(started.close)
    return started


@pytest.fixture(params=["pool", "ray"])
def executor(request, pool):
    return pool if request.param == "pool" else local_ray()
