"""Ways to run both command lines. Each refuses to run one that could mean a public server."""

import os
import resource
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from filmroom._util.discovery import find_lab
from filmroom.platform.remote import save_token
from tests.cli.hosted.official import run_official
from tests.conftest import Ran, require
from tests.platform.fixtures import *  # noqa: F403


def on_loopback(arguments):
    words = [str(word) for word in arguments]
    if "--server" in words:
        assert words[words.index("--server") + 1].startswith("http://127.0.0.1:")
    else:
        assert {"--lab", "--help", "init"} & set(words) or find_lab()
    return words


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.setenv("SOFTMAX_CONFIG_DIR", str(tmp_path / "softmax"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def filmroom(cli):
    """`cli`, for commands that stay on loopback."""
    return lambda *arguments: cli(*on_loopback(arguments))


@pytest.fixture(scope="session")
def spawn(tmp_path_factory):
    """Starts an installed program, and ends it with the block."""
    bytecode = os.environ.get("PYTHONPYCACHEPREFIX") or str(tmp_path_factory.mktemp("bytecode"))

    @contextmanager
    def start(program, *arguments, largest_file=None, **options):
        environment = dict(os.environ)
        if environment.pop("PYTHONDONTWRITEBYTECODE", None):  # Compiling would double each start.
            environment["PYTHONPYCACHEPREFIX"] = bytecode
        if largest_file:  # Stands in for a full disk, which only root can make.
            limit = (resource.RLIMIT_FSIZE, (largest_file, largest_file))
            options["preexec_fn"] = lambda: resource.setrlimit(*limit)
            environment["PYTHONDONTWRITEBYTECODE"] = "1"  # Python would keep a file cut short.
        command = [Path(sys.executable).with_name(program), *on_loopback(arguments)]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        with subprocess.Popen(command, env=environment, text=True, **options) as process:
            try:
                yield process
            finally:
                process.kill()

    return start


@pytest.fixture(scope="session")
def execute(spawn):
    """Runs an installed program to its end."""

    def run(*arguments):
        with spawn(*arguments) as process:
            out, err = process.communicate(timeout=600)
        return Ran(process.returncode, out, err)

    return run


@pytest.fixture
def coworld():
    require(Path(sys.executable).with_name("coworld").exists(), "needs the coworld package")

    def run(*arguments):
        assert "--server" in arguments
        return Ran(*run_official(on_loopback(arguments)))

    return run


@pytest.fixture
def server(local, proxy):
    """The options that lead to the toy game's server, through the proxy, as the user me."""
    save_token(proxy.url, local.tokens.create("me"))
    return ("--server", proxy.url)
