"""Keep compiled kernels on disk.

numba's own cache suits an image badly. It ignores a folder that it cannot write to, checks only a
kernel's own file, and imports the whole compiler before it loads anything.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import numba
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys
from numba.misc.appdirs import user_cache_dir


class KernelCache(caching.NullCache):
    """A file for each signature and CPU, read from any folder and written to the first that can."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._source = Path(function.__code__.co_filename)
        self._version = _helpers(), _digest(self._source)  # Of the source as it was imported.

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        for file in self.files(sig, target_context.codegen()):
            try:
                payload = pickle.loads(file.read_bytes())
            except OSError, EOFError, pickle.UnpicklingError:
                continue
            rtsys.initialize(target_context)
            return compiler.CompileResult._rebuild(target_context, *payload)
        target_context.refresh()  # The compiler runs next.
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # Addresses in this process.
            return
        payload = serialize.dumps(cres._reduce())
        for file in self.files(sig, cres.codegen):
            draft = file.with_suffix(f".{uuid4().hex}.nbc")
            with suppress(OSError):
                file.parent.mkdir(parents=True, exist_ok=True)
                try:
                    draft.write_bytes(payload)
                    draft.replace(file)
                    return
                finally:
                    draft.unlink(missing_ok=True)

    def files(self, sig: Any, codegen: Any) -> list[Path]:
        """Where the code for this signature and CPU belongs, in order of preference."""
        function = self._function
        key = (
            (sys.implementation.cache_tag, numba.__version__, codegen.magic_tuple()),
            (self._version, function.__code__.co_firstlineno),
            ([cell.cell_contents for cell in function.__closure__ or ()], str(sig)),
        )
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:24]
        name = f"{self._source.stem}.{function.__name__}-{digest}.nbc"
        if chosen := os.getenv("NUMBA_CACHE_DIR"):
            return [Path(chosen, name)]
        return [self._source.parent / "__pycache__" / name, Path(user_cache_dir("docsort"), name)]


@cache
def _digest(source: Path) -> str:
    return hashlib.sha256(source.read_bytes()).hexdigest()


@cache
def _helpers() -> list[str]:
    """A kernel's code includes that of the helpers that it calls, which are all in this folder."""
    return [_digest(source) for source in sorted(Path(__file__).parent.glob("*.py"))]
