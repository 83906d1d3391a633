"""`episodes`: one episode, or those of a policy or a round."""

from typing import TYPE_CHECKING, Annotated

import typer

from filmroom.cli.common import JsonFlag, LabOption
from filmroom.cli.hosted.connection import CursorOption, ServerOption, connect
from filmroom.cli.hosted.output import example, print_cursor, print_fields, print_model, print_table
from filmroom.errors import InputError

if TYPE_CHECKING:
    from filmroom.wire.episodes import EpisodeRow

app = typer.Typer()


@app.command(epilog=example("episodes ereq_...", "episodes --policy starter:v1 --with-replay"))
def episodes(
    context: typer.Context,
    episode_id: Annotated[
        str | None, typer.Argument(metavar="[EREQ]", help="Show this episode, with no filters.")
    ] = None,
    round_id: Annotated[
        str | None, typer.Option("--round", "-r", help="List this round's episodes.")
    ] = None,
    policy: Annotated[
        str | None,
        typer.Option(
            "--policy",
            "-p",
            help="List a policy's episodes: your NAME[:vN], or any version's UUID.",
        ),
    ] = None,
    with_replay: Annotated[
        bool, typer.Option("--with-replay", help="Hide the episodes that have no replay.")
    ] = False,
    limit: Annotated[int, typer.Option(min=1, max=100, help="The most episodes to list.")] = 50,
    cursor: CursorOption = None,
    as_json: JsonFlag = False,
    server: ServerOption = None,
    lab: LabOption = None,
) -> None:
    """Show one episode, or list those of a policy or a round."""
    if episode_id is not None:
        row = connect(context, server, lab).episode(episode_id)
        (print_model if as_json else _show)(row)
        return
    if (policy is None) == (round_id is None):
        raise InputError("Give an episode id, or exactly one of --policy and --round.")
    platform = connect(context, server, lab)

    from filmroom.evidence.selection import league_pages

    page = next(
        league_pages(platform, policy=policy, round_id=round_id, limit=limit, cursor=cursor)
    )
    if with_replay:
        page.entries = [entry for entry in page.entries if entry.replay_url is not None]
    if as_json:
        print_model(page)
        return
    print_table(
        ("ID", "Status", "Replay", "Created", "Round"),
        (
            (
                each.id,
                each.status,
                "yes" if each.replay_url else "no",
                each.created_at,
                each.round_id,
            )
            for each in page.entries
        ),
        empty="No episodes found.",
    )
    print_cursor(page.next_cursor)


def _show(row: "EpisodeRow") -> None:
    print_fields(
        {
            "Episode request": row.id,
            "Status": row.status,
            "Error type": row.error_type,
            "Error": row.error,
            "Seat at fault": row.failed_policy_index,
            "Experience request": row.experience_request_id,
            "Round": row.round_id,
            "Coworld": row.coworld_id,
            "Seed": row.seed,
            "Job": row.job_id,
            "Episode": row.episode_id,
            "Replay": row.replay_url,
            "Live": row.live_url,
        }
    )
    print()
    scores = row.seat_scores
    print_table(
        ("Seat", "Policy", "Score"),
        ((seat.position, seat.label, scores.get(seat.position)) for seat in row.participants),
        empty="No seats are filled yet.",
    )
