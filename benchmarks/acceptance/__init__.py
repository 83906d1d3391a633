"""Seeded simulations that hold the verdict method to its error rates and costs."""
