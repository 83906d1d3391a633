"""Exporting a policy, and seating the folder as a process."""

from filmroom.wire.jobs import PolicyBuild
from filmroom.wire.programs import Program
from filmroom.wire.snapshots import take_snapshot
from tests.support import GAME


def export(build, folder):
    GAME.engine.export(build, "policy:v1", folder)
    return folder


def as_process(folder, python="{python}"):
    files = take_snapshot(folder, ["*"], [])
    return PolicyBuild(program=Program(command=f"{python} player.py", snapshot=files))
