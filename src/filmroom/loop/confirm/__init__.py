"""Confirming on a hosted platform what a lab found on this machine."""
