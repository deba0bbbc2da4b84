"""How kernels are compiled: cached on disk, and free of the GIL."""

from collections.abc import Callable
from typing import cast

import numba


def kernel[Function: Callable](function: Function) -> Function:
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
