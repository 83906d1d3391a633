"""Hosted labs as `init` writes them, on a server that behaves as Softmax does."""

import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import tomli_w

from filmroom import Lab
from filmroom._util.files import read_toml
from filmroom.loop.hosted import batches
from tests.cli.hosted.conftest import coworld  # noqa: F401
from tests.loop.hosted.softmax import Softmax


@pytest.fixture
def softmax(tmp_path, monkeypatch):
    """Starts a server. Labs leave out their pause between requests, to save time."""
    clock = SimpleNamespace(time=time.time, monotonic=time.monotonic, sleep=lambda seconds: None)
    monkeypatch.setattr(batches, "time", clock)
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(
            Softmax(tmp_path / "server", monkeypatch, **options)
        )


@pytest.fixture
def hosted(open_lab, tmp_path, no_report):
    """Opens a hosted lab, made first if need be, after these changes to its settings."""
    with ExitStack() as stack:

        def opened(server, name="lab", **changes):
            if not (path := tmp_path / name / "filmroom.toml").exists():
                Lab.init(path.parent, server=server.url).close()
            keys = read_toml(path)
            for key, value in changes.items():
                keys[key] = keys.get(key, {}) | value if isinstance(value, dict) else value
            path.write_text(tomli_w.dumps(keys))
            lab = open_lab(path.parent)
            stack.enter_context(lab._parts.cleanup)
            return lab

        yield opened


def seated(lab, **options):
    """The opponents, by name, in the requests that a dry run would send."""
    bodies = lab.preview(budget=100, **options)
    names = {str(version.id): version.name for version in lab.policies()}
    refs = {seat["player"]["policy_ref"] for body in bodies for seat in body["roster"]}
    return sorted(names[ref] for ref in refs if ref in names)


def findings(ran):
    """What `doctor --json` found, as a state and a detail by part."""
    return {each["part"]: (each["state"], each["detail"]) for each in ran.json["checks"]}
