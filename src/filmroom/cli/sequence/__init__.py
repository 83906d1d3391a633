"""`filmroom sequence`: questions about space and time, in order."""

import typer

from filmroom.cli.sequence import motion, queries, turning_points

app = typer.Typer(no_args_is_help=True, help="Ask about space and time, in order.")
for commands in (queries, motion, turning_points):
    app.add_typer(commands.app)
