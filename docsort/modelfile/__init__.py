"""The .keras file."""
