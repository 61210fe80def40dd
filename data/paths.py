"""Paths as a model stores them: relative to its own folder."""

import os
from pathlib import Path


def relative_path(name: str, base: Path) -> str:
    """It starts with "./", so that a file called "sample" stays a file."""
    if name == "-":
        return name
    path = Path(name).parent.resolve() / Path(name).name  # A link keeps its own extension.
    try:
        return "./" + Path(os.path.relpath(path, base.resolve())).as_posix()
    except ValueError:  # It is on another Windows drive.
        return str(path)


def absolute_path(name: str, base: Path) -> str:
    return os.path.normpath(base.resolve() / name) if name.startswith("./") else name
