"""Adding a policy to a filmroom server, which takes none over HTTP.

A policy runs with the operator's rights. So it is added in the server's own lab, and only by
someone who may write there. A token is not enough.
"""

import os
from contextlib import suppress
from pathlib import Path

from filmroom.errors import FilmroomError
from filmroom.wire.catalog import ServedLab
from filmroom.wire.jobs import PolicyBuild

_OTHER_WAYS = (
    "Or ask its operator to add your policy, and set goal.policy to its NAME:vN. Or set "
    "hosted.publish to a command that runs `filmroom policy add` there, such as through ssh."
)


def writable_lab(lab: ServedLab, server: str) -> Path:
    """Returns the server's lab, or raises an error if this user cannot add a policy to it."""
    folder, is_here = Path(lab.folder or ""), False
    with suppress(OSError, ValueError):  # through a tunnel, the same path may be another folder
        is_here = folder.is_absolute() and folder.stat().st_ino == lab.inode
    if not is_here:
        raise FilmroomError(
            f"{server} is a filmroom server, which takes policies only on its own machine. Run "
            f"this lab there. {_OTHER_WAYS}"
        )
    if not os.access(folder, os.W_OK):
        raise FilmroomError(
            f"{server} takes policies only from those who may write to its lab, {folder}. Get "
            f"that right. {_OTHER_WAYS}"
        )
    return folder


def require_playable(name: str, build: PolicyBuild) -> None:
    """Raises an error if the policy needs an image, or what only Softmax gives to one."""
    if (program := build.program) is None:
        return
    if not (program.command or program.file):
        raise FilmroomError(
            f"A filmroom server builds no images, so {name} needs a `command` in its file, such "
            'as command = "{python} player.py".'
        )
    if program.publish and (program.publish.use_llm or program.publish.secret_env):
        raise FilmroomError(
            f"A filmroom server gives a policy no model and no secrets, so {name} would play "
            "without them. Take publish.use_llm and publish.secret_env out of its file."
        )
