"""Compile kernels with numba and spread them over the cores.

Kernels release the GIL and run on ordinary threads, which leaves numba's process-wide threading
layer alone and lets any number of callers share one model.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numba
import numba.extending
from llvmlite import ir
from numba.core import cgutils
from numba.core.registry import cpu_target

from docsort.features.kernels.compiling import Helper, Kernel


def kernel(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile `function` at its first call, and cache the code if any folder is writable."""
    return Kernel(function, **options)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that is pasted into the kernels that call it."""
    return Helper(function)


def has_feature(name: str) -> bool:
    """Whether the CPU that kernels are compiled for has a feature, such as "avx512f".

    With `NUMBA_CPU_NAME` and `NUMBA_CPU_FEATURES`, that is not this machine's CPU.
    """
    return f"+{name}" in cpu_target.target_context.codegen().magic_tuple()[2].split(",")


def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function for kernels that writes its own LLVM code. Calls leave out its first argument."""
    return numba.extending.intrinsic(function)


@intrinsic
def prefetch(_: Any, array: Any, position: Any) -> Any:
    """In a kernel, start loading `array.flat[position]` into the cache. Never faults."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        emit_prefetch(context, builder, array, *arguments)
        return context.get_dummy_value()

    return numba.void(array, position), emit


def emit_prefetch(context: Any, builder: Any, kind: Any, array: Any, position: Any) -> None:
    """`prefetch`, in an intrinsic. `kind` is the array's type."""
    data = context.make_array(kind)(context, builder, array).data
    address = builder.bitcast(builder.gep(data, [position]), cgutils.voidptr_t)
    int32 = ir.IntType(32)
    shape = ir.FunctionType(ir.VoidType(), [address.type, int32, int32, int32])
    function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], shape)
    builder.call(function, [address, int32(0), int32(3), int32(1)])  # Read, keep, data.


def spread(builder: Any, value: Any, lanes: int) -> Any:
    """In an intrinsic, a vector with `value` in every lane."""
    index = ir.IntType(32)
    first = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, lanes)(None))


def core_count() -> int:
    """The cores that this process may use, or `NUMBA_NUM_THREADS` where that is set."""
    return int(vars(numba.config)["NUMBA_NUM_THREADS"])


def threads_for(work: int, worth_a_thread: int) -> int:
    """Waking a thread takes a tenth of a millisecond, so each must get a few times that to do."""
    return max(min(core_count(), int(work) // worth_a_thread), 1)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process id, since threads do not survive a fork."""
    return ThreadPoolExecutor(max(1, core_count() - 1), thread_name_prefix="docsort")


def in_parallel[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> list[Result]:
    """`[function(item) for item in items]` on several threads, the caller's among them.

    The caller never waits for a helper that has not started, so calls can nest.
    """
    waiting = deque(enumerate(items))
    results: list[Any] = [None] * len(waiting)

    def work() -> None:
        try:
            while True:
                try:
                    position, item = waiting.popleft()
                except IndexError:
                    return
                results[position] = function(item)
        finally:
            waiting.clear()

    extra = min(threads or core_count(), core_count(), len(waiting)) - 1
    helpers = [_pool(os.getpid()).submit(work) for _ in range(extra)]
    work()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return results
