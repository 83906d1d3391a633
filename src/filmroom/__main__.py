"""Lets `python -m filmroom` stand in for the `filmroom` command."""

from filmroom.cli.app import main

main()
