"""filmroom: a workbench for people who compete in Coworld games."""

__version__ = "0.1.0"
