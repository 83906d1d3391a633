"""Proposers: each suggests the next hypothesis. None decides its own verdict."""
