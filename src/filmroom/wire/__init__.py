"""Pydantic models of Coworld's API and files, and of filmroom's few additions to them."""
