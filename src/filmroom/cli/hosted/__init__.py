"""The official CLI's evidence commands, and the team server."""

import typer

from filmroom.cli.hosted import batches, bulk, episodes, logs, replay, serving

app = typer.Typer()

_xp_request = typer.Typer(
    no_args_is_help=True,
    help="Create, watch and download batches of episodes (experience requests).",
)
_xp_request.add_typer(batches.app)
_xp_request.add_typer(bulk.app)
app.add_typer(_xp_request, name="xp-request")
for _group in (episodes, logs, replay, serving):
    app.add_typer(_group.app)
