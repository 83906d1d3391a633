"""`filmroom replay`: re-simulating replay files."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from filmroom._util.display import table
from filmroom._util.units import counted
from filmroom.cli.common import JsonFlag, print_json
from filmroom.cli.text import note, say

app = typer.Typer(no_args_is_help=True, help="Re-simulate replay files. Needs no lab.")
Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Raw, gzip or zlib replays.")]


@app.command(epilog="Example: filmroom replay verify game.bitreplay --json")
def verify(files: Files, as_json: JsonFlag = False) -> None:
    """Match every recorded hash, and recompute results.json. Exits with 2 unless all verify."""
    from filmroom.plugin.replays import verify_replay

    reports = [(path, verify_replay(path)) for path in files]
    if as_json:
        print_json([{"path": str(path), **asdict(report)} for path, report in reports])
    else:
        rows = ((r.status, r.ticks, r.final_hash, path, r.detail or "") for path, r in reports)
        say(*table(("Status", "Ticks", "Last hash", "Replay", "Note"), rows))
    raise typer.Exit(0 if all(report.status == "verified" for _, report in reports) else 2)


@app.command(
    epilog="Example: filmroom replay expand game.bitreplay --snapshot-every 24 > events.jsonl"
)
def expand(
    files: Files,
    snapshot_every: Annotated[
        int,
        typer.Option(
            min=0, metavar="N", help="Add everyone's state every N ticks, and who saw whom."
        ),
    ] = 0,
    extra_rows: Annotated[
        bool,
        typer.Option("--extra-rows", help="Add vents, leaves, calls, missed votes and tallies."),
    ] = False,
) -> None:
    """Write the game's event stream as JSON lines. Exits with 2 if only a part verifies."""
    from filmroom.errors import InputError
    from filmroom.plugin.replays import expand_replay

    whole = True
    for path in files:
        try:
            report, rows = expand_replay(path, snapshot_every=snapshot_every, extra_rows=extra_rows)
        except InputError as error:
            note(f"Error: {error}")
            whole = False
            continue
        sys.stdout.writelines(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
        if report.status != "verified":
            note(f"{path} is partial: {report.detail}.")
            whole = False
    raise typer.Exit(0 if whole else 2)


@app.command(epilog="Example: filmroom replay frames game.bitreplay --slot 0 --out slot-0.wire")
def frames(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A raw, gzip or zlib replay.")],
    slot: Annotated[int, typer.Option(min=0, metavar="N", help="The seat.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write them.")],
    as_json: JsonFlag = False,
) -> None:
    """Rebuild the frames that a seat was sent. Exits with 2 if only a part verifies."""
    from filmroom.plugin.replays import save_frames

    report, count = save_frames(file, slot, out)
    if as_json:
        print_json({"out": str(out), "frames": count, "status": report.status})
    else:
        say(f"Wrote {counted(count, 'frame')} to {out}.")
    if report.status != "verified":
        note(f"{file} is partial: {report.detail}.")
        raise typer.Exit(2)
