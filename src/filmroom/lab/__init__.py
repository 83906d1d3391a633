"""A lab folder: making one, opening it, importing into it and looking after it."""

from filmroom.lab.lab import Lab

__all__ = ["Lab"]
