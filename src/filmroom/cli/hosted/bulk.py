"""`xp-request episodes`, `watch` and `download`: the commands that take many ids."""

from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from filmroom.cli.common import JsonFlag, LabOption
from filmroom.cli.hosted.connection import (
    CursorOption,
    ServerOption,
    as_local,
    connect,
    play_in_background,
)
from filmroom.cli.hosted.output import (
    example,
    plain,
    print_cursor,
    print_fields,
    print_lines,
    print_model,
    progress_bar,
)
from filmroom.cli.text import note
from filmroom.errors import InputError

if TYPE_CHECKING:
    from filmroom.evidence.download import Download
    from filmroom.wire.artifacts import Category
    from filmroom.wire.episodes import BulkEntry, ChangePage

app = typer.Typer()

INCOMPLETE = 2
TIMED_OUT = 3


class Include(StrEnum):
    """The same values as `wire.artifacts.Category`, which is too slow to import for `--help`."""

    results = "results"
    replay = "replay"
    events = "events"
    error_info = "error_info"
    game_logs = "game_logs"
    player_logs = "player_logs"
    player_artifact = "player_artifact"


IdsArgument = Annotated[
    list[str], typer.Argument(help="Batch ids (xreq_...) or episode ids (ereq_...), never both.")
]
ViewOption = Annotated[
    Literal["progress", "results"], typer.Option(help="`results` adds scores, seats and errors.")
]
JsonlFlag = Annotated[
    bool, typer.Option("--jsonl/--no-jsonl", help="Print each page as one line of JSON.")
]
TimeoutOption = Annotated[
    float, typer.Option(min=1, metavar="SECONDS", help="Give up after this, with exit code 3.")
]
_INCLUDE_HELP = f"A kind of file; repeatable. One of: {', '.join(Include)}."


@app.command(epilog=example("xp-request episodes xreq_... --view results --status failed"))
def episodes(
    context: typer.Context,
    ids: IdsArgument,
    view: ViewOption = "progress",
    status: Annotated[list[str] | None, typer.Option(help="Only this status; repeatable.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=200, help="Episodes in a page.")] = 200,
    cursor: CursorOption = None,
    as_json: JsonFlag = False,
    jsonl: JsonlFlag = False,
    server: ServerOption = None,
    lab: LabOption = None,
) -> None:
    """List the episodes of batches: one page, or all with --jsonl.

    Exit code 2 means that an id is unknown or private; the others are still listed.
    """
    from filmroom.evidence.selection import episode_pages, select

    if as_json and jsonl:
        raise InputError("Give --json for one page or --jsonl for all, not both.")
    selected = select(ids)
    platform = connect(context, server, lab)
    unavailable: set[str] = set()
    for page in episode_pages(
        platform, selected, view=view, statuses=status or (), limit=limit, cursor=cursor
    ):
        unavailable.update(page.unavailable_ids)
        if jsonl:
            print_lines([page.model_dump_json()])
            continue
        if as_json:
            print_model(page)
        else:
            print_lines(map(_episode_line, page.entries))
            print_cursor(page.next_cursor)
        break
    if unavailable:
        note(f"Unavailable selectors: {', '.join(sorted(unavailable))}")
        raise typer.Exit(INCOMPLETE)


@app.command(epilog=example("xp-request watch xreq_... --checkpoint watch.json"))
def watch(
    context: typer.Context,
    ids: Annotated[list[str], typer.Argument(help="Batch ids (xreq_...).")],
    view: ViewOption = "progress",
    until: Annotated[
        Literal["execution", "evidence"],
        typer.Option(help="`evidence` also waits for the files of --include."),
    ] = "execution",
    include: Annotated[
        list[Include] | None, typer.Option(metavar="CATEGORY", help=_INCLUDE_HELP)
    ] = None,
    checkpoint: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="Save progress in this file, and resume from it."),
    ] = None,
    reset: Annotated[
        bool, typer.Option("--reset/--no-reset", help="Ignore the checkpoint, and start again.")
    ] = False,
    timeout: TimeoutOption = 3600,
    jsonl: JsonlFlag = False,
    server: ServerOption = None,
    lab: LabOption = None,
) -> None:
    """Follow batches until they end. In a lab, this also plays them.

    The exit code is 0 if all completed, 2 if something failed or the watch needs --reset, and 3
    if the time ran out.
    """
    from filmroom.evidence.selection import select
    from filmroom.evidence.watch import FeedRestartError
    from filmroom.evidence.watch import watch as watch_batches
    from filmroom.platform.errors import DeadlineError

    selected = select(ids, batches_only=True)
    platform = connect(context, server, lab)
    play_in_background(context, platform, selected)
    try:
        with progress_bar("Episodes") as on_progress:
            result = watch_batches(
                platform,
                selected,
                lambda page: print_lines([page.model_dump_json()] if jsonl else _changes(page)),
                view=view,
                until=until,
                include=_categories(include or []),
                checkpoint=checkpoint,
                reset=reset,
                timeout=timeout,
                on_progress=on_progress,
                on_notice=note,
            )
    except DeadlineError:
        note(f"Watch timed out; run it again{' with the same checkpoint' if checkpoint else ''}.")
        raise typer.Exit(TIMED_OUT) from None
    except FeedRestartError as error:
        note(f"Watch cannot resume: {error}\nCheck the ids and your access, then use --reset.")
        raise typer.Exit(INCOMPLETE) from None
    if not result.succeeded:
        counts = ", ".join(f"{count} {name}" for name, count in sorted(result.episodes.items()))
        missing = " Some evidence is unavailable." if result.evidence_unavailable else ""
        note(f"Episodes: {counts or 'none'}.{missing}")
        raise typer.Exit(INCOMPLETE)


@app.command(epilog=example("xp-request download xreq_... --include replay -d evidence --watch"))
def download(
    context: typer.Context,
    ids: IdsArgument,
    include: Annotated[list[Include], typer.Option(metavar="CATEGORY", help=_INCLUDE_HELP)],
    directory: Annotated[Path, typer.Option("--directory", "-d", help="Where the files go.")],
    agent: Annotated[
        list[int] | None, typer.Option(min=0, help="Only this seat's files; repeatable.")
    ] = None,
    concurrency: Annotated[
        int, typer.Option(min=1, max=16, help="How many files to download at once.")
    ] = 4,
    follow: Annotated[
        bool, typer.Option("--watch", help="Wait for the batches, downloading as episodes end.")
    ] = False,
    timeout: TimeoutOption = 3600,
    unpack: Annotated[
        bool, typer.Option("--unpack", help="Also make a folder of uncompressed files per episode.")
    ] = False,
    server: ServerOption = None,
    lab: LabOption = None,
) -> None:
    """Download episodes' replays, results and logs. Run it again to verify and resume.

    manifest.jsonl gets a receipt, a line with the outcome, for each file, and evidence-index.html
    lists the files by episode. Exit code 2 means that something is pending, unavailable or failed.
    """
    from filmroom.evidence.collect import UNPACKED_NAME, fetch_as_played, unpack_download
    from filmroom.evidence.download import Downloader
    from filmroom.evidence.index import write_index
    from filmroom.evidence.selection import episode_pages, select
    from filmroom.platform.errors import PlatformError

    selected = select(ids, batches_only=follow)
    platform = connect(context, server, lab)
    in_time, not_unpacked = True, {}
    with (
        progress_bar("Files") as on_progress,
        Downloader(
            platform,
            directory,
            _categories(include),
            agents=agent or (),
            concurrency=concurrency,
            on_progress=on_progress,
        ) as downloader,
    ):
        if follow:
            play_in_background(context, platform, selected)
            in_time = fetch_as_played(downloader, selected, timeout=timeout, on_notice=note)
        result = downloader.fetch(selected)
        places: dict[str, object] = {"Download receipts": downloader.receipts}
        try:
            pages = episode_pages(platform, selected, view="results")
            entries = [entry for page in pages for entry in page.entries]
        except PlatformError as error:
            if unpack:
                raise
            note(f"The index was not brought up to date: {error}")
        else:
            places["Index"] = write_index(directory, entries, result.files)
            if unpack:
                not_unpacked = unpack_download(platform, entries, result, directory).missing
                places["Episodes"] = directory / UNPACKED_NAME
    print_fields(places)
    if not result.complete:
        report_missing(result)
        if as_local(platform) and any(file.receipt.state == "pending" for file in result.files):
            note("To play what is pending, add --watch to a download of its batch.")
        raise typer.Exit(INCOMPLETE if in_time else TIMED_OUT)
    for episode_id, reason in not_unpacked.items():
        note(f"{episode_id} was not unpacked: {reason}")
    raise typer.Exit(INCOMPLETE if not_unpacked else 0)


def report_missing(download: "Download") -> None:
    """Says on stderr what a download lacks."""
    missing = [file for file in download.files if not file.is_settled]
    if download.unavailable_ids:
        note(f"Unavailable selectors: {', '.join(download.unavailable_ids)}")
    if missing:
        counts = Counter(file.receipt.state for file in missing)
        summary = ", ".join(f"{count} {state}" for state, count in sorted(counts.items()))
        problem = next((f" {file.problem}" for file in missing if file.problem), "")
        note(f"Some files are missing ({summary}); see manifest.jsonl.{problem}")


def _categories(include: list[Include]) -> "list[Category]":
    return [category.value for category in include]


def _episode_line(entry: "BulkEntry") -> str:
    line = f"{entry.id} {entry.status}"
    if entry.scores is not None:
        line += f" scores={','.join(str(each.score) for each in entry.scores)}"
    return plain(line)


def _changes(page: "ChangePage") -> list[str]:
    return [
        plain(
            f"{each.id} {each.episode.status if each.episode and not each.removed else 'removed'}"
        )
        for each in page.entries
    ]
