"""Jobs for the tests, in a module that workers can import cheaply."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from filmroom.executors.protocol import JobFiles


def act(what):
    if what == "die":
        os._exit(7)
    if what == "raise":
        raise ValueError("asked to")
    if what == "unpicklable":
        return lambda: None
    if isinstance(what, Path):
        hang(what)
    return what


def hang(pid_file):
    pid_file.with_suffix(".draft").write_text(str(os.getpid()))
    pid_file.with_suffix(".draft").replace(pid_file)
    time.sleep(600)


def kill_parent(_):
    os.kill(os.getppid(), 9)
    time.sleep(600)


@dataclass
class Rewrite:
    folder: Path
    dies: bool = False

    def files(self):
        return JobFiles(reads=[self.folder])


def rewrite(job):
    (job.folder / "new").mkdir()
    (job.folder / "new" / "é").write_text((job.folder / "old").read_text().upper())
    (job.folder / "old").unlink()
    if job.dies:
        os._exit(1)
    return job.folder, f"in {job.folder}", str(job.folder).encode()
