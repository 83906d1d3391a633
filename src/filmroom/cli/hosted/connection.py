"""Which platform a command talks to."""

import gc
import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from filmroom._util.discovery import find_lab
from filmroom.cli.common import named_lab, open_lab
from filmroom.cli.text import note

if TYPE_CHECKING:
    from filmroom.platform.local import LocalPlatform
    from filmroom.platform.protocol import Platform

ServerOption = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        help="The server. Default: the lab's platform, or Softmax outside a lab.",
        show_default=False,
    ),
]
CursorOption = Annotated[
    str | None, typer.Option(help="Continue from the `Next cursor` of an earlier page.")
]
EpisodeArgument = Annotated[
    str, typer.Argument(metavar="EREQ", help="The episode's id (ereq_...).")
]
MineFlag = Annotated[bool, typer.Option("--mine", help="Only seats whose policy you own.")]


def choose_server(context: typer.Context, server: str | None, lab: Path | None) -> "str | Platform":
    """Returns the address that the options mean, or the lab's own platform. Nothing is sent."""
    if server is not None:
        return server
    if find_lab(named_lab(context, lab)) is None:
        from filmroom.platform.remote import DEFAULT_SERVER

        return DEFAULT_SERVER
    opened = open_lab(context, lab)
    return opened.server_url or opened.local_platform


def connect(context: typer.Context, server: str | None, lab: Path | None) -> "Platform":
    """Opens the platform that the command line means, until the command ends."""
    chosen = choose_server(context, server, lab)
    if not isinstance(chosen, str):
        return chosen
    # Most of a short command's time is this import. It makes no garbage worth collecting, and
    # pydantic's search for plug-ins would read every installed package's metadata.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "true")
    gc.disable()
    try:
        from filmroom.platform.remote import RemotePlatform

        return context.with_resource(closing(RemotePlatform(chosen)))
    finally:
        gc.freeze()
        gc.enable()


def as_local(platform: "Platform") -> "LocalPlatform | None":
    """Returns the platform if it is the lab's own. This avoids importing the store to check."""
    return cast("LocalPlatform", platform) if platform.address.startswith("file:") else None


def play_in_background(
    context: typer.Context, platform: "Platform", batch_ids: Sequence[str]
) -> None:
    """Plays a lab's own batches until the command ends, since there may be no worker."""
    if local := as_local(platform):
        from filmroom.platform.local import working

        context.with_resource(working(local, batch_ids, report_runner_error))


def report_runner_error(error: Exception) -> None:
    """Tells the user why episodes could not be played."""
    note(f"Could not play: {error}")
