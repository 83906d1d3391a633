"""`filmroom patterns` and `filmroom sequence`."""

import typer

app = typer.Typer()
