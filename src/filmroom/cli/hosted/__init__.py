"""The official CLI's evidence commands, and the team server."""

import typer

app = typer.Typer()
