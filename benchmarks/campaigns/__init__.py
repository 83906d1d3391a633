"""Whole campaigns of `optimize`, measured on seeds that no search used."""
