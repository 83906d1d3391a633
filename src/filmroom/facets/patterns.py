"""Ranked patterns, and questions about space and time in order."""

from filmroom.facets.parts import Parts


class PatternsFacet(Parts):
    """Ranked patterns, and questions about space and time in order."""
