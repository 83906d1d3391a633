"""Belief against truth, and pictures."""

from filmroom.facets.parts import Parts


class AuditFacet(Parts):
    """Belief against truth, and pictures."""
