"""`episode-logs`: the game's log, and the logs and artifacts of one's own seats."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from filmroom.cli.common import LabOption
from filmroom.cli.hosted.bulk import INCOMPLETE, report_missing
from filmroom.cli.hosted.connection import EpisodeArgument, MineFlag, ServerOption, connect
from filmroom.cli.hosted.output import example, plain, print_log, print_table
from filmroom.errors import FilmroomError, InputError

if TYPE_CHECKING:
    from filmroom.platform.protocol import Platform
    from filmroom.wire.artifacts import Category

app = typer.Typer()


@app.command(
    "episode-logs",
    epilog=example("episode-logs ereq_... --agent 0", "episode-logs ereq_... -d logs"),
)
def episode_logs(
    context: typer.Context,
    episode_id: EpisodeArgument,
    list_only: Annotated[
        bool, typer.Option("--list", help="List the seats' files. This is the default.")
    ] = False,
    game: Annotated[bool, typer.Option("--game", help="Select the game's log.")] = False,
    agent: Annotated[int | None, typer.Option(min=0, help="Select this seat.")] = None,
    mine: MineFlag = False,
    artifact: Annotated[
        bool, typer.Option("--artifact", help="Select artifacts, not logs.")
    ] = False,
    download_dir: Annotated[
        Path | None, typer.Option("--download-dir", "-d", help="Save the selected files here.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", dir_okay=False, help="Save one file under this name."),
    ] = None,
    server: ServerOption = None,
    lab: LabOption = None,
) -> None:
    """Print, list or save an episode's logs and artifacts.

    An artifact is the zip that a policy writes. Only a policy's owner may read its seat's files.
    """
    if game and artifact:
        raise InputError("The game has a log but no artifact. Give --game or --artifact.")
    if output and not game and agent is None:
        raise InputError("--output takes one file. Choose it with --agent N or --game.")
    platform = connect(context, server, lab)

    from filmroom.evidence.logs import own_seats
    from filmroom.wire.logs import as_log

    agents = [] if agent is None or game else [agent]
    if mine and not game:
        owned = own_seats(platform, episode_id)
        agents = [seat for seat in owned if agent in (None, seat)]
        if not agents and (download_dir or agent is not None):
            refusal = InputError if download_dir else FilmroomError
            yours = ", ".join(map(str, owned)) or "none"
            raise refusal(f"No selected seat is yours. Your seats in this episode: {yours}.")

    if download_dir:
        include: list[Category] = ["player_artifact"]
        if not artifact:
            include = ["game_logs"] if game else ["player_logs", "player_artifact"]
        _download(platform, episode_id, include, agents, download_dir, output)
    elif game:
        _print_or_save(as_log(platform.artifact(episode_id, "logs")), output)
    elif agent is None:
        _list(platform, episode_id, agents if mine else None, artifacts_only=artifact)
    elif artifact:
        _save_artifact(platform, episode_id, agent, output)
    else:
        _print_or_save(as_log(platform.player_log(episode_id, agent)), output)


def _print_or_save(log: bytes, output: Path | None) -> None:
    if output is None:
        print_log(log)
        return
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_bytes(log)
    print(f"Log saved to {plain(output)}")


def _save_artifact(platform: "Platform", episode_id: str, seat: int, output: Path | None) -> None:
    from filmroom._util.files import write_atomically
    from filmroom.evidence.logs import copy_name

    content = platform.player_artifact(episode_id, seat)
    target = output or Path(copy_name(episode_id, "player_artifact", seat))
    if output is None and target.exists():
        raise FilmroomError(f"{target} exists already. Name the file to write with --output.")
    write_atomically(target, content)
    print(f"Artifact saved to {plain(target)}")


def _list(
    platform: "Platform", episode_id: str, only: list[int] | None, *, artifacts_only: bool
) -> None:
    rows = []
    for seat in platform.readable_seats(episode_id):
        files = [f"policy_agent_{seat.position}.log"] if seat.has_log and not artifacts_only else []
        files += [f"policy_artifact_{seat.position}.zip"] if seat.has_artifact else []
        if files and (only is None or seat.position in only):
            rows.append((seat.position, seat.policy_name, " ".join(files)))
    kind = "player artifacts" if artifacts_only else "policy logs"
    print_table(("Agent", "Policy", "Files"), rows, empty=f"No {kind} found.")


def _download(
    platform: "Platform",
    episode_id: str,
    include: "list[Category]",
    agents: list[int],
    directory: Path,
    output: Path | None,
) -> None:
    from filmroom.evidence.logs import download_logs

    download, receipts = download_logs(platform, episode_id, include, agents, directory, output)
    print(f"Downloaded selected evidence to {plain(directory)}; receipts: {plain(receipts)}")
    if not download.complete:
        report_missing(download)
        raise typer.Exit(INCOMPLETE)
