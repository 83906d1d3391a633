"""Checks that the goal's policy could be uploaded, without building or uploading it."""

import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial

from filmroom.errors import FilmroomError
from filmroom.lab.folder import write_missing_script
from filmroom.lab.hosted_parts import HostedParts
from filmroom.lab.parts import LabParts
from filmroom.lab.upkeep.findings import Diagnosis, examined
from filmroom.loop.hosted.publishing import (
    INSTALL_COWORLD,
    secrets_of,
    upload_options,
)
from filmroom.loop.hosted_defaults import SCRIPT

_TOOL_SECONDS = 30
_TAIL_CHARACTERS = 200
# Each tool's call in a script, a command that shows that it works, and the remedy if it does not.
_TOOLS = {
    "docker": (r"\bdocker\s+build", "info", "Install Docker, and start it."),
    "coworld": (r"\bcoworld\s+upload-policy", "--help", INSTALL_COWORLD),
}


def examine_publishing(
    parts: LabParts, hosted: HostedParts, *, is_reachable: bool
) -> Iterator[Diagnosis]:
    """Also writes publish.sh, if the publish command names it and the lab has none."""
    if write_missing_script(parts.root, hosted.publish_command.words):
        yield Diagnosis("script", "repaired", f"Wrote a new {SCRIPT}.")
    tools: list[str] = []
    yield from examined("publish", partial(_check_upload, parts, hosted, is_reachable, tools))
    for tool in tools:
        yield from examined(tool, partial(_check_tool, tool))


def _check_upload(
    parts: LabParts, hosted: HostedParts, is_reachable: bool, tools: list[str]
) -> str:
    """Checks the command against the policy, and adds the tools that it needs to `tools`."""
    if (written := parts.context.written_policy()) is None:
        return "The goal's policy is not a file of this lab, so there is nothing to upload."
    name, build = written
    program, command = build.program, hosted.publish_command
    if is_reachable and (lab := command.server_lab(hosted.registry, name, build)):
        return f"`{shlex.join(command.words)}` adds {name} to the server's lab, {lab}."
    tools += (tool for tool, (call, *_) in _TOOLS.items() if re.search(call, command.text))
    if program and program.file and "docker" in tools:
        tools.remove("docker")
    command.require_able(name, build)
    if missing := command.missing_for_image(name, build):
        raise FilmroomError(missing)
    first = command.words[0]
    if not ("{" in first or shutil.which(first) or (parts.root / first).is_file()):
        raise FilmroomError(f"There is no program {first}. Install it, or change hosted.publish.")
    said = [f"`{shlex.join(command.words)}` uploads {name}."]
    if program and command.reads("options"):
        secrets = (word for each in secrets_of(build) for word in ("--secret-env", each))
        options = ["--file", program.file] if program.file else upload_options(name, program)
        if options := [*options, *secrets]:
            said.append(f"It passes {shlex.join(options)}.")
    elif program and (program.file or program.startup) and not command.reads("policy"):
        said.append(f"It does not pass on `file` or [startup]. For one that does, delete {SCRIPT}.")
    if is_reachable and hosted.league.is_team_server and "coworld" in tools:
        remedy = (
            f"Delete {SCRIPT} and run this again, for one that needs none."
            if hosted.registry.me.filmroom_lab and SCRIPT in command.words
            else "For one, make hosted.publish run `filmroom policy add {policy} --name {name} "
            "--knob {knobs} --owner {user} --lab SERVER_LAB`."
        )
        said.append(f"But a filmroom server takes no images. {remedy}")
    elif not is_reachable and command.reads("server_lab"):
        said.append("If the platform is a filmroom server, it needs neither Docker nor `coworld`.")
    return " ".join(said)


def _check_tool(tool: str) -> str:
    _, argument, remedy = _TOOLS[tool]
    if (path := shutil.which(tool)) is None:
        raise FilmroomError(f"It is not on the PATH. {remedy}")
    try:
        ran = subprocess.run(
            [path, argument], stdin=subprocess.DEVNULL, capture_output=True, timeout=_TOOL_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise FilmroomError(f"`{tool} {argument}` gave no answer. {remedy}") from None
    if ran.returncode:
        tail = " ".join(ran.stderr.decode(errors="replace").split())[-_TAIL_CHARACTERS:]
        raise FilmroomError(f"`{tool} {argument}` failed ({tail}). {remedy}")
    return f"{path} works."
