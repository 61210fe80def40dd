"""The same as `docsort evaluate`."""

from docsort.cli import main

if __name__ == "__main__":
    main("evaluate")
