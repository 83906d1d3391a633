"""One episode job in, evidence files out."""
