"""`replay-open`: an episode's replay in the browser."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast
from urllib.parse import urlencode

import typer

from filmroom._util.discovery import find_lab
from filmroom.cli.common import LabOption, named_lab, open_lab
from filmroom.cli.hosted.connection import (
    MineFlag,
    ServerOption,
    as_local,
    connect,
)
from filmroom.cli.hosted.output import example, plain, print_lines
from filmroom.cli.hosted.pages import Pages
from filmroom.cli.hosted.serving import stopping_on_signals, wait_for_ever
from filmroom.cli.text import note
from filmroom.errors import FilmroomError, InputError
from filmroom.platform.refs import EPISODE_PREFIX

if TYPE_CHECKING:
    from filmroom.platform.protocol import Platform
    from filmroom.platform.remote import RemotePlatform

app = typer.Typer()

_DAY_SECONDS = 24 * 3600


@app.command("replay-open", epilog=example("replay-open ereq_... --tick 1200 --seat 3"))
def replay_open(
    context: typer.Context,
    source: Annotated[
        str,
        typer.Argument(
            metavar="EREQ|PATH", help="An episode's id, or a replay, bundle or episode folder."
        ),
    ],
    tick: Annotated[int | None, typer.Option(min=0, help="Open at this tick.")] = None,
    seat: Annotated[int | None, typer.Option(min=0, help="Take this seat's point of view.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Where the page goes. Default: the lab's reports/replays, or a temporary folder.",
        ),
    ] = None,
    hosted: Annotated[
        bool, typer.Option("--hosted", help="Open the viewer page that the server hosts.")
    ] = False,
    game_viewer: Annotated[
        bool, typer.Option("--game-viewer", help="Use the game's viewer, not filmroom's.")
    ] = False,
    replay_command: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="Start the game's replay mode with this, not Docker."),
    ] = None,
    open_browser: Annotated[bool, typer.Option(help="Open the address in a browser.")] = True,
    timeout_seconds: Annotated[
        float, typer.Option(min=1, help="How long replay mode may take to start.")
    ] = 60,
    with_artifacts: Annotated[
        bool, typer.Option("--with-artifacts", help="Also save the seats' artifacts.")
    ] = False,
    artifacts_dir: Annotated[
        Path | None, typer.Option(help="Where the artifacts go. Default: ./EREQ-artifacts.")
    ] = None,
    mine: MineFlag = False,
    server: ServerOption = None,
    lab: LabOption = None,
) -> None:
    """Watch a replay in filmroom's viewer, or in the game's own.

    filmroom's viewer is one HTML file that needs no game, Docker or network. In a lab it also
    shows the win chance. A game that it does not know opens in the game's own viewer, or in the
    game's server (replay mode), which is started with Docker or --replay-command.
    """
    from filmroom.evidence.logs import save_artifacts
    from filmroom.evidence.replay_mode import declares_viewer, replay_mode

    command = _split(replay_command, hosted)
    use_own_viewer = not (hosted or game_viewer or command)
    is_id = source.startswith(EPISODE_PREFIX) and Path(source).name == source
    if not is_id and (with_artifacts or not use_own_viewer):
        raise InputError(
            f"{source} is not an {EPISODE_PREFIX} id, which --hosted, --game-viewer, "
            "--replay-command and --with-artifacts need. Leave them out for filmroom's viewer."
        )
    opened = open_lab(context, lab) if find_lab(named_lab(context, lab)) else None
    pages = Pages(opened, tick, seat, out)
    needs_platform = not use_own_viewer or (is_id and (server or with_artifacts))
    if not needs_platform and (page := pages.from_disk(source, is_id)):
        _show(page, open_browser, keeps_running=False)
        return

    platform = connect(context, server, lab)
    row = platform.episode(source)
    if with_artifacts:
        folder = artifacts_dir or Path(f"{source}-artifacts")
        saved = save_artifacts(platform, source, folder, only_own=mine)
        note("\n".join(f"Artifact saved to {path}" for path in saved) or "No artifacts found.")
    if not (row.replay_url and row.coworld_id and row.episode_id):
        raise FilmroomError(f"{source} is {row.status} and has no replay to open.")
    if use_own_viewer and (page := pages.from_platform(platform, row, only_own=mine)):
        _show(page, open_browser, keeps_running=False)
        return

    def present(url: str, *, keeps_running: bool) -> None:
        _present(_at_moment(url, tick, seat, out), open_browser, keeps_running=keeps_running)

    local = as_local(platform)
    manifest = {} if hosted or command else _manifest(platform, row.coworld_id)
    static = hosted or declares_viewer(manifest) or bool(local and local.game.viewer_bundle)
    if command or not static:
        with (
            stopping_on_signals(),
            replay_mode(platform, row, manifest, command=command, timeout=timeout_seconds) as game,
        ):
            present(game.url, keeps_running=True)
            game.wait()
    elif local:
        from filmroom.server import Host, ServerSettings

        viewer = opened.viewer if opened else None
        settings = ServerSettings(link_seconds=_DAY_SECONDS, viewer=viewer, needs_tokens=False)
        with stopping_on_signals(), Host(local, settings) as host:
            present(host.viewer_url(source, game_viewer=game_viewer), keeps_running=True)
            wait_for_ever()
    else:
        session = cast("RemotePlatform", platform).viewer_session(row, game_viewer=game_viewer)
        present(session.viewer_url, keeps_running=False)


def _split(replay_command: str | None, hosted: bool) -> list[str]:
    if replay_command and hosted:
        raise InputError("Give --hosted or --replay-command, not both.")
    try:
        return shlex.split(replay_command or "")
    except ValueError as error:
        raise InputError(f"--replay-command cannot be read: {error}.") from None


def _manifest(platform: "Platform", coworld_id: str) -> dict[str, Any]:
    """The copy that `coworld download` left in this folder, else the platform's."""
    from filmroom._util.files import read_json
    from filmroom.evidence.transfer import is_plain_name

    copy = Path("coworld", coworld_id, "coworld_manifest.json")
    if is_plain_name(coworld_id) and copy.is_file() and isinstance(found := read_json(copy), dict):
        return found
    return platform.coworld(coworld_id).manifest


def _at_moment(url: str, tick: int | None, seat: int | None, out: Path | None) -> str:
    """Adds the tick and the seat to an address of filmroom's viewer. Others cannot take them."""
    moment = {name: value for name, value in (("tick", tick), ("seat", seat)) if value is not None}
    is_own = url.partition("#")[0].endswith("/own/index.html")
    if ignored := [f"--{name}" for name in moment if not is_own]:
        note(f"The game's own viewer cannot be given {' or '.join(ignored)}.")
    if out:
        note("--out is ignored: this viewer is served, and no page is written.")
    return f"{url}{'&' if '#' in url else '#'}{urlencode(moment)}" if moment and is_own else url


def _present(url: str, open_browser: bool, *, keeps_running: bool) -> None:
    if not url.startswith(("http://", "https://")):
        raise FilmroomError(f"The server gave {url!r} as the viewer, which is not a web address.")
    _show(url, open_browser, keeps_running=keeps_running)


def _show(url: str, open_browser: bool, *, keeps_running: bool) -> None:
    import webbrowser

    print_lines([plain(url)])
    if keeps_running:
        note("Press Ctrl-C when you are done.")
    if open_browser:
        webbrowser.open(url)
