"""Reproduce the two papers."""
