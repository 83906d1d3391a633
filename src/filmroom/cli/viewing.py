"""Mounts `filmroom sequence`."""

from filmroom.cli import patterns, sequence

patterns.app.add_typer(sequence.app, name="sequence")
