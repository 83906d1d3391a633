"""Metrics: a query for a numerator and a denominator per seat, under a header of comments."""

from filmroom.analysis.metrics.catalog import Catalog
from filmroom.analysis.metrics.metric import Metric, SeatValues

__all__ = ["Catalog", "Metric", "SeatValues"]
