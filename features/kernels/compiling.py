"""numba's compiler, less the work that no kernel needs. A first answer waits for all the rest."""

import dis
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.cpu import CPUContext
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.runtime import rtsys

from docsort.features.kernels.cache import KernelCache

_OPTIONS = {
    "nopython": True,
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract"},  # Fused multiply-adds and nothing else: sums keep their order.
    "no_cfunc_wrapper": True,
}
# A kernel that reads no other attribute needs only `_load_basics`.
_BASIC_ATTRIBUTES = {
    *("astype", "ctypes", "data", "dtype", "itemsize", "shape", "size"),
    *("arange", "empty", "zeros", "inf", "log", "sqrt", "float32", "float64"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
}
_load_everything = CPUContext.load_additional_registries


class _Dispatcher(CPUDispatcher):
    def compile(self, sig: Any) -> Any:
        steps = dis.get_instructions(self.py_func)
        read = {step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD")}
        load = _load_basics if read <= _BASIC_ATTRIBUTES else _load_everything
        with (
            global_compiler_lock,  # So other users of numba see neither change.
            _setting(cpu_target.target_context.codegen(), "_library_class", _Library),
            _setting(CPUContext, "load_additional_registries", load),
        ):
            return super().compile(sig)


class Kernel(_Dispatcher):
    """A function that is compiled at its first call with each signature, or loaded from disk."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        super().__init__(function, targetoptions=_OPTIONS | options)
        self._cache = KernelCache(function)


class Helper(Kernel):
    """Kernels call a copy that has no entry from Python, which is most of a small function."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        options = {"forceinline": True, "no_cpython_wrapper": True}
        self._pasted = _Dispatcher(function, targetoptions=_OPTIONS | options)

    @property
    def _numba_type_(self) -> Any:
        return self._pasted._numba_type_


class _Library(JITCodeLibrary):
    _has_entry = False  # From Python.

    def add_ir_module(self, ir_module: Any) -> None:
        if ir_module.name == "wrapper":  # It only unpacks the arguments.
            self._has_entry = True
            for function in ir_module.functions:
                if not function.is_declaration:
                    function.attributes.add("noinline")
                    function.attributes.add("optnone")
        if ir_module.name != "cfunc_wrapper":  # An entry from C, to one of numba's own functions.
            super().add_ir_module(ir_module)

    def _optimize_functions(self, ll_module: Any) -> None:
        """numba also spends this first round on declarations, and on the entry from Python."""
        ll_module.data_layout = self._codegen._data_layout
        for function in ll_module.functions:
            if not function.is_declaration and ll_module.name != "wrapper":
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)

    def _optimize_final_module(self) -> None:
        """Code with no entry is optimised where it is pasted."""
        if self._has_entry:
            super()._optimize_final_module()


def _load_basics(context: CPUContext) -> None:
    """Numbers, ranges and arrays. numba would load all that it can compile, and SciPy."""
    rtsys.initialize(context)
    for name in "iterators", "numbers", "rangeobj", "slicing", "tupleobj":
        import_module(f"numba.cpython.{name}")
    import_module("numba.np.arrayobj")
    for name in "cpython.mathimpl", "np.npyimpl":
        context.install_registry(import_module(f"numba.{name}").registry)


@contextmanager
def _setting(owner: Any, name: str, value: Any) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)
