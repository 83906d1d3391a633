"""The house's second version: the same play, with chat that league players share.

Stored policies import these modules, so what they do is frozen once released.
"""
