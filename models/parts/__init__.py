"""The kinds of part that a model blends, a folder each."""
