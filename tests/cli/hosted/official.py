"""The official `coworld` CLI, in a new process each time, without its two seconds of imports."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["coworld.cli"])


def run_official(words):
    """Its exit code, output and errors, in this folder and environment."""
    with tempfile.TemporaryDirectory() as scratch:
        streams = Path(scratch, "out"), Path(scratch, "err")
        process = _FORKS.Process(target=_main, args=(words, dict(os.environ), streams), daemon=True)
        process.start()
        process.join(600)
        process.kill()
        return process.exitcode, *(path.read_text() for path in streams)


def _main(words, environment, streams):
    from coworld.cli import app

    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate(streams, start=1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.argv = ["coworld", *words]
    app()
