"""`xp-request create`, `list`, `get` and `cancel`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from filmroom.cli.common import JsonFlag, LabOption
from filmroom.cli.hosted.connection import CursorOption, ServerOption, as_local, connect
from filmroom.cli.hosted.output import (
    example,
    print_cursor,
    print_fields,
    print_model,
    print_table,
)
from filmroom.cli.text import note
from filmroom.errors import InputError

if TYPE_CHECKING:
    from filmroom.wire.batches import BatchDetail, BatchRow

app = typer.Typer()

BatchArgument = Annotated[str, typer.Argument(metavar="XREQ", help="The batch's id (xreq_...).")]


@app.command(epilog=example('xp-request create request.json --title "v2 against the field"'))
def create(
    context: typer.Context,
    file: Annotated[str, typer.Argument(help="A JSON file with the request, or - for stdin.")],
    title: Annotated[str | None, typer.Option(help="Use this title, not the file's.")] = None,
    description: Annotated[
        str | None, typer.Option(help="Use this description, not the file's.")
    ] = None,
    as_json: JsonFlag = False,
    server: ServerOption = None,
    lab: LabOption = None,
) -> None:
    """Queue a batch of episodes.

    \b
    The request has one roster entry for each seat of the game:
      {"num_episodes": 8, "roster": [{"player": {"policy_ref": "starter:v1"}}, ...]}
    """
    from filmroom._util.files import parse_json, read_json
    from filmroom.wire.documents import spelt_for
    from filmroom.wire.requests import BatchRequest

    body = parse_json(sys.stdin.buffer.read(), "stdin") if file == "-" else read_json(Path(file))
    if not isinstance(body, dict):
        raise InputError(f"{file} must hold one JSON object, with a roster.")
    body = spelt_for(BatchRequest, body)
    labels = {"title": title, "description": description}
    platform = connect(context, server, lab)
    batch = platform.create_batch(
        body | {k: text for k, text in labels.items() if text is not None}
    )
    _show(batch, as_json)
    if as_local(platform) and batch.pending_count:
        note(f"To play it: filmroom xp-request watch {batch.id}")


@app.command("list", epilog=example("xp-request list --mine --limit 10"))
def list_batches(
    context: typer.Context,
    mine: Annotated[bool, typer.Option("--mine", help="Only the batches that you made.")] = False,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="The most batches to list.")] = 50,
    cursor: CursorOption = None,
    as_json: JsonFlag = False,
    server: ServerOption = None,
    lab: LabOption = None,
) -> None:
    """List batches, the newest first."""
    page = connect(context, server, lab).batches(mine=mine, limit=limit, cursor=cursor)
    if as_json:
        print_model(page)
        return
    print_table(
        ("ID", "Status", "Episodes", "Coworld", "Variant", "Created", "Title"),
        (
            (
                *(row.id, row.status, _counts(row), row.coworld_name),
                *(row.variant_id, row.created_at, row.title),
            )
            for row in page.entries
        ),
        empty="No batches found.",
    )
    print_cursor(page.next_cursor)


@app.command(epilog=example("xp-request get xreq_..."))
def get(
    context: typer.Context,
    batch_id: BatchArgument,
    as_json: JsonFlag = False,
    server: ServerOption = None,
    lab: LabOption = None,
) -> None:
    """Show a batch and its episodes."""
    _show(connect(context, server, lab).batch(batch_id), as_json)


@app.command(epilog=example("xp-request cancel xreq_..."))
def cancel(
    context: typer.Context,
    batch_id: BatchArgument,
    as_json: JsonFlag = False,
    server: ServerOption = None,
    lab: LabOption = None,
) -> None:
    """Stop a batch. Its finished episodes are kept."""
    _show(connect(context, server, lab).cancel(batch_id), as_json)


def _counts(batch: "BatchRow") -> str:
    counts = {
        "failed": batch.failed_count,
        "running": batch.running_count,
        "waiting": batch.pending_count + batch.submitted_count,
    }
    others = "".join(f", {count} {name}" for name, count in counts.items() if count)
    return f"{batch.completed_count}/{batch.episode_count} completed{others}"


def _show(batch: "BatchDetail", as_json: bool) -> None:
    if as_json:
        print_model(batch)
        return
    print_fields(
        {
            "Experience request": batch.id,
            "Title": batch.title,
            "Description": batch.description,
            "Status": batch.status,
            "Coworld": f"{batch.coworld_name} {batch.coworld_version}",
            "Variant": batch.variant_id,
            "Round": next((row.round_id for row in batch.episodes), None),
            "Requester": batch.requester or batch.requester_user_id,
            "Episodes": _counts(batch),
            "Error": batch.error,
            "Created": batch.created_at,
            "Started": batch.started_at,
            "Completed": batch.completed_at,
        }
    )
    print()
    print_table(
        ("Episode", "Status", "Seed", "Error"),
        ((row.id, row.status, row.seed, row.error_type) for row in batch.episodes),
        empty="No episodes yet.",
    )
