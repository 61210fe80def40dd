"""What a model file may be called."""

from pathlib import Path

from docsort.common.errors import InputError


def check_model_path(path: str | Path) -> None:
    """Keras opens no other name."""
    if Path(path).suffix != ".keras":
        raise InputError(f"A model's file name must end in .keras, unlike {path}.")
