"""Asking by experiment why a policy loses: `diagnose`, `what-if` and `rehearse`."""
