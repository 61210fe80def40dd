"""The same as `docsort train`."""

from docsort.cli import main

if __name__ == "__main__":
    main("train")
