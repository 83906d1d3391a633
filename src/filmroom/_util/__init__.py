"""Plumbing that the other packages share. It knows nothing of games, episodes or policies."""
