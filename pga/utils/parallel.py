"""Runs a compiled function on several threads at once, with no Python on any of them."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from pga.utils.jit import OPTIONS, append_source_digest, can_cache


def compile_parallel(
    function: Callable[[Any, int], None], argument_type: Any, plugin: ModuleType
) -> Callable[[Any, int], None]:
    """Return `run(arguments, thread_count)`, which calls `function` once on each thread.

    A plain `prange` loop around `function` would refuse nested tuples, and would optimise the whole
    body several times over. So the loop calls it by address.

    Args:
        function: Takes a pointer, whose item 0 is `arguments`, and the thread's index. It is plain
            Python that numba can compile without allocating arrays.
        argument_type: The result of `numba.typeof(arguments)`.
        plugin: An edit to any file beside this module invalidates the compiled code on disk.
    """

    def run_threads(address: int, arguments: Any, thread_count: int) -> None:
        pointer: Any = _get_pointer(arguments)  # type: ignore[call-arg]
        for thread in numba.prange(thread_count):
            _call_address(address, pointer, thread)

    append_source_digest(function, plugin)
    append_source_digest(run_threads, plugin)
    callback_type = types.void(types.CPointer(argument_type), types.int64)
    options: dict[str, Any] = {"cache": can_cache(function), "_nrt": False}
    callback: Any = numba.cfunc(callback_type, **options)(function)
    signature = types.void(types.intp, argument_type, types.int64)
    run = numba.njit(signature, cache=can_cache(run_threads), parallel=True, **OPTIONS)(run_threads)
    return lambda arguments, thread_count: run(callback.address, arguments, thread_count)


@intrinsic
def _get_pointer(_typing_context: Any, value_type: Any) -> Any:
    """Return a pointer to a copy of a value, which lasts until the calling function returns."""

    def generate_code(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        data = context.data_model_manager[value_type].as_data(builder, arguments[0])
        return cgutils.alloca_once_value(builder, data)

    return types.CPointer(value_type)(value_type), generate_code


@intrinsic
def _call_address(_typing_context: Any, address: Any, pointer: Any, thread: Any) -> Any:
    """Call the C function `void(pointer, thread)` at `address`."""

    def generate_code(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        function_type = ir.FunctionType(ir.VoidType(), [value.type for value in arguments[1:]])
        builder.call(builder.inttoptr(arguments[0], function_type.as_pointer()), arguments[1:])
        return context.get_dummy_value()

    return types.void(address, pointer, types.int64), generate_code
