"""numba's compiler, less the work that no kernel needs. A first answer waits for all the rest."""

from collections.abc import Callable
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from docsort.features.kernels.cache import KernelCache

_OPTIONS = {
    "nopython": True,
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract"},  # Fused multiply-adds and nothing else: sums keep their order.
    "no_cfunc_wrapper": True,
}


class Kernel(CPUDispatcher):
    """A function that is compiled at its first call with each signature, or loaded from disk."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        super().__init__(function, targetoptions=_OPTIONS | options)
        self._cache = KernelCache(function)

    def compile(self, sig: Any) -> Any:
        codegen = self.targetctx.codegen()
        with global_compiler_lock:
            before, codegen._library_class = codegen._library_class, _Library
            try:
                return super().compile(sig)
            finally:
                codegen._library_class = before


class Helper(Kernel):
    """Kernels call a copy that has no entry from Python, which is most of a small function."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        options = {"forceinline": True, "no_cpython_wrapper": True}
        self._pasted = CPUDispatcher(function, targetoptions=_OPTIONS | options)

    @property
    def _numba_type_(self) -> Any:
        return self._pasted._numba_type_


class _Library(JITCodeLibrary):
    def add_ir_module(self, ir_module: Any) -> None:
        if ir_module.name != "cfunc_wrapper":  # An entry from C, to one of numba's own functions.
            super().add_ir_module(ir_module)

    def _optimize_functions(self, ll_module: Any) -> None:
        """numba also spends this first round on declarations, and on the entry from Python."""
        ll_module.data_layout = self._codegen._data_layout
        for function in ll_module.functions:
            if not function.is_declaration and ll_module.name != "wrapper":
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)
