"""One reading path for every kind of file."""
