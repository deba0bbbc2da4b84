"""How kernels are compiled: cached on disk, and free of the GIL."""

from collections.abc import Callable
from typing import cast

import numba


def kernel[Function: Callable](function: Function) -> Function:
    return _compiled(function, fastmath=False)


def vector_kernel[Function: Callable](function: Function) -> Function:
    """May reorder its arithmetic, so that sums and extremes run in SIMD lanes. No value may be inf or NaN."""
    return _compiled(function, fastmath=True)


def _compiled[Function: Callable](function: Function, *, fastmath: bool) -> Function:
    return cast(
        Function, numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=fastmath)(function)
    )
