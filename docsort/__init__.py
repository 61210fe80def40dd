"""A fast, accurate document classifier in one .keras file."""
