"""A fast, accurate document classifier in one .keras file."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from docsort.common.errors import InputError
from docsort.common.extras import needs_plain_install

if TYPE_CHECKING:
    from docsort.estimator import TextClassifier, load
    from docsort.networks import PaperNetwork

__all__ = ["InputError", "PaperNetwork", "TextClassifier", "load"]


def __getattr__(name: str) -> Any:
    """The estimator needs scikit-learn, which the command line should not wait for."""
    if name not in __all__:
        raise AttributeError(f"module 'docsort' has no attribute {name!r}")
    module = "networks" if name == "PaperNetwork" else "estimator"
    if name == "load" and not find_spec("sklearn"):
        module = "predictor"
    with needs_plain_install(ModuleNotFoundError):
        return getattr(import_module(f"docsort.{module}"), name)
