"""Whole campaigns of `optimize`, judged on seeds that no search used."""
