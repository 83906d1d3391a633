"""`filmroom audit` and `filmroom plot`."""

import typer

app = typer.Typer()
