"""Paths as a user types them, and as a model stores them: relative to its own folder."""

import glob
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


def expand(path: str | Path) -> list[str | Path]:
    """What a pattern such as data/*.csv matches, in order. Any other path stands for itself."""
    if os.path.lexists(path):
        return [path]
    return [*sorted(glob.glob(str(path), recursive=True))] or [path]  # noqa: PTH207
