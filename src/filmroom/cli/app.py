"""The `filmroom` command: gathers the command groups and turns errors into exit codes."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from filmroom._util.system import require_posix
from filmroom._util.version import VERSION
from filmroom.cli import (
    agent,
    audit,
    campaign,
    confirm,
    evaluate,
    experiments,
    hosted,
    hypothesis,
    moments,
    patterns,
    policy,
    replay,
    sequence,
    study,
    upkeep,
    view,
)
from filmroom.cli.common import LabOption
from filmroom.cli.text import note
from filmroom.errors import FilmroomError, InputError

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(campaign.app)
app.add_typer(confirm.app)
app.add_typer(study.app)
app.add_typer(view.app)
app.add_typer(patterns.app)
app.add_typer(moments.app)
app.add_typer(sequence.app, name="sequence")
app.add_typer(audit.app)
app.add_typer(experiments.app)
app.add_typer(policy.app, name="policy")
app.add_typer(evaluate.app, name="eval")
app.add_typer(hypothesis.app, name="hypothesis")
app.add_typer(replay.app, name="replay")
app.add_typer(hosted.app)
app.add_typer(agent.app)
app.add_typer(upkeep.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"filmroom {VERSION}")
        raise typer.Exit


@app.callback()
def _root(
    context: typer.Context,
    lab: LabOption = None,
    hosted: Annotated[
        bool,
        typer.Option("--hosted", help="In a lab with a [confirm] table, use its hosted half."),
    ] = False,
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Collect Coworld episodes, study them, and test changes to a policy."""
    if hosted and (command := context.invoked_subcommand) in ("init", "mcp", "serve", "worker"):
        advice = "Write `filmroom init --hosted`." if command == "init" else "Leave it out."
        raise InputError(f"--hosted does not go before `{command}`. {advice}")


def main() -> None:
    """Runs the command line."""
    # The matrices here are small, and on them BLAS threads only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Most objects are made by imports and live to the end, so looking for garbage among them,
    # at Python's usual pace and again on exit, would only slow every command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Names and chat are in any script, which a locale such as C cannot print.
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    try:
        require_posix()
        app(prog_name="filmroom")
    except BrokenPipeError:
        # The reader left, as `head` does. Python would complain again on its final flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (FilmroomError, OSError) as error:
        note(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
