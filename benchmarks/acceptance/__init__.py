"""Seeded simulations that check the error rates and costs of verdicts."""
