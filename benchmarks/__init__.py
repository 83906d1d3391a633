"""Measurements of speed, memory and statistical error rates."""
