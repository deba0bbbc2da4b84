"""How kernels are compiled: cached on disk, and free of the GIL."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

import numba


def kernel[Function: Callable](function: Function) -> Function:
    return _compiled(function, fastmath=False)


def vector_kernel[Function: Callable](function: Function) -> Function:
    """May reorder its arithmetic, so that sums and extremes run in SIMD lanes. No value may be inf or NaN."""
    return _compiled(function, fastmath=True)


def returns_arrays[Function: Callable](compiled: Function) -> Function:
    """For a kernel that Python calls. Numba turns a Ctrl-C as it hands over an array into a SystemError."""

    @wraps(compiled, updated=())
    def call(*arguments: Any) -> Any:
        try:
            return compiled(*arguments)
        except SystemError as error:
            cause: BaseException = error
            while isinstance(cause, SystemError) and cause.__cause__:
                cause = cause.__cause__
            raise cause from None

    return cast(Function, call)


def _compiled[Function: Callable](function: Function, *, fastmath: bool) -> Function:
    return cast(
        Function, numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=fastmath)(function)
    )
