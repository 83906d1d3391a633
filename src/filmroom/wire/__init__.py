"""Coworld's shapes, and filmroom's few additions to them, as models."""
