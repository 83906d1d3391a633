"""Fixtures that the tests of platforms, evidence, the server and the commands share."""

from contextlib import closing

import pytest

from filmroom.platform.remote import RemotePlatform, RetryPolicy
from filmroom.server import Host, ServerSettings
from tests.platform.backends import any_store, postgres, s3  # noqa: F401
from tests.platform.proxy import Proxy
from tests.platform.toy import ScriptedRunner, open_platform


@pytest.fixture
def runner():
    return ScriptedRunner()


@pytest.fixture
def deployment():
    """SQLite and the disk. A suite overrides this to run on the others."""
    return {}


@pytest.fixture
def local(tmp_path, runner, deployment):
    with closing(open_platform(tmp_path / "platform", runner, **deployment)) as platform:
        yield platform


@pytest.fixture
def host(local):
    with Host(local, ServerSettings(requests_per_minute=100_000)) as serving:
        yield serving


@pytest.fixture
def proxy(host):
    with Proxy(host.url) as between:
        yield between


@pytest.fixture
def pauses():
    """The waits between attempts, which are noted and not taken."""
    return []


@pytest.fixture
def remote(local, proxy, pauses):
    """The user me, through the proxy."""
    retry = RetryPolicy(sleep=pauses.append)
    with closing(RemotePlatform(proxy.url, local.tokens.create("me"), retry)) as platform:
        yield platform
