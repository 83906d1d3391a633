"""`filmroom sequence`: commands about movement and the order of events."""

import typer

from filmroom.cli.sequence import motion, queries, turning_points

app = typer.Typer(no_args_is_help=True, help="Analyse movement and the order of events.")
for commands in (queries, motion, turning_points):
    app.add_typer(commands.app)
