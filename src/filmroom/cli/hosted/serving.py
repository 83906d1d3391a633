"""`serve`, `worker` and `token`: the team server, its workers and its users."""

import gc
import math
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from typing import Annotated, NoReturn

import typer

from filmroom.cli.common import JsonFlag, LabOption, open_lab, print_json
from filmroom.cli.hosted.connection import report_runner_error
from filmroom.cli.hosted.output import example, plain, print_lines, print_table
from filmroom.cli.text import note

app = typer.Typer()
_token = typer.Typer(no_args_is_help=True, help="Manage the tokens of a filmroom server.")
app.add_typer(_token, name="token")


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    """Makes Ctrl-C, SIGTERM and SIGHUP leave the block as if it had ended normally."""
    signals = (signal.SIGTERM, signal.SIGHUP)
    # Under nohup a hang-up is ignored, and should stay so.
    handled = [number for number in signals if signal.getsignal(number) == signal.SIG_DFL]
    for number in handled:
        signal.signal(number, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)


def wait_for_ever() -> NoReturn:
    """Waits for a signal, which Python handles late if it lands on another thread."""
    while True:
        time.sleep(0.5)


@app.command(epilog=example("serve --port 8000"))
def serve(
    context: typer.Context,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    rate_limit: Annotated[int, typer.Option(min=1, help="Requests a minute, per user.")] = 2400,
    link_seconds: Annotated[
        int, typer.Option(min=1, help="How long a download or viewer link works.")
    ] = 3600,
    queue_limit: Annotated[
        int, typer.Option(min=1, help="The most unfinished episodes that a user may have.")
    ] = 10_000,
    play: Annotated[
        bool, typer.Option(help="Play episodes here, or leave them all to `filmroom worker`.")
    ] = True,
    credits: Annotated[
        float | None, typer.Option(min=0, help="Each user's credits for a week. Default: no limit.")
    ] = None,
    episode_credits: Annotated[
        float, typer.Option(min=0, help="What an episode costs, with --credits.")
    ] = 1.0,
    session_seconds: Annotated[
        int, typer.Option(min=1, max=10**9, help="How long `coworld player use` lasts.")
    ] = 24 * 3600,
    empty_division: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Add a top division with no members, to try a client."),
    ] = None,
    lab: LabOption = None,
) -> None:
    """Serve the lab's platform to a team, and play the batches that come in.

    It prints its address. Both filmroom and the official CLI take that as --server, and in a
    browser it has the pages of `filmroom view`.
    """
    if not math.isfinite((credits or 0) + episode_credits):
        raise typer.BadParameter("--credits and --episode-credits must be finite numbers.")
    opened = open_lab(context, lab)
    platform = opened.local_platform

    from filmroom.platform.local import working
    from filmroom.server import Host, ServerSettings
    from filmroom.web import TeamPages

    settings = ServerSettings(
        requests_per_minute=rate_limit,
        queued_per_user=queue_limit,
        link_seconds=link_seconds,
        viewer=opened.viewer,
        weekly_credits=credits,
        episode_credits=episode_credits,
        session_seconds=session_seconds,
        empty_division=empty_division,
    )
    with (
        stopping_on_signals(),
        closing(TeamPages(opened.root, plays=play)) as pages,
        Host(platform, settings, host, port, pages.app_for) as server,
        working(platform, on_error=report_runner_error) if play else nullcontext(),
    ):
        gc.freeze()  # or every full collection walks all that was imported, in mid-request
        print_lines([server.url])
        note(
            f"Serving {platform.game.name}. Open that address in a browser for the games, or "
            f"{server.url}/docs for the routes. Ctrl-C stops."
        )
        if all(token.revoked_at for token in platform.tokens.all()):
            note("Nobody has a token yet. Make one with `filmroom token create USER`.")
        if not host.startswith("127.") and host not in ("localhost", "::1"):
            note("This is plain HTTP. Beyond a trusted network, put a TLS proxy in front.")
        wait_for_ever()


@app.command(epilog=example("worker --lab team-lab"))
def worker(
    context: typer.Context,
    until_empty: Annotated[
        bool, typer.Option("--until-empty", help="Exit once every episode has finished.")
    ] = False,
    lab: LabOption = None,
) -> None:
    """Play episodes from the lab's store, beside any other workers and servers.

    A worker may be stopped or killed at any time: its episodes go back to the queue.
    """
    platform = open_lab(context, lab).local_platform

    from filmroom.platform.local import working

    with stopping_on_signals():
        if until_empty:
            played: list[object] = []
            platform.work(on_episode=lambda row: played.append(row.id))
            print(f"Episodes played here: {len(played)}. None is left.")
            return
        with working(platform, on_error=report_runner_error):
            note(f"Playing {platform.game.name} episodes as they are queued. Ctrl-C stops.")
            wait_for_ever()


@_token.command(epilog=example("token create alice"))
def create(
    context: typer.Context,
    user: Annotated[str, typer.Argument(help="The user's name. The lab's own user is `me`.")],
    lab: LabOption = None,
) -> None:
    """Print a new token. Only its hash is kept, so it cannot be shown again."""
    print(open_lab(context, lab).local_platform.tokens.create(user))


@_token.command("list", epilog=example("token list"))
def list_tokens(context: typer.Context, as_json: JsonFlag = False, lab: LabOption = None) -> None:
    """List the tokens that were made."""
    tokens = open_lab(context, lab).local_platform.tokens.all()
    if as_json:
        print_json([vars(token) for token in tokens])
        return
    rows = ((token.id, token.user, token.created_at, token.revoked_at) for token in tokens)
    print_table(("ID", "User", "Created", "Revoked"), rows, empty="No tokens yet.")


@_token.command(epilog=example("token revoke alice"))
def revoke(
    context: typer.Context,
    which: Annotated[str, typer.Argument(metavar="ID|USER", help="One token, or all of a user's.")],
    lab: LabOption = None,
) -> None:
    """Revoke tokens at once, on a running server too."""
    revoked = open_lab(context, lab).local_platform.tokens.revoke(which)
    print_lines(f"Revoked {token_id}" for token_id in revoked)


@_token.command(
    epilog=example("token create me | filmroom token save --server http://127.0.0.1:8000")
)
def save(
    server: Annotated[str, typer.Option(metavar="URL", help="The server that it is for.")],
) -> None:
    """Save a token from stdin, where filmroom and the official CLI both find it."""
    from filmroom.platform.remote import save_token

    token = typer.prompt("Token", hide_input=True) if sys.stdin.isatty() else sys.stdin.readline()
    print(f"Saved in {plain(save_token(server, token.strip()))}")
