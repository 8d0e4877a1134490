"""How inner loops are compiled.

A kernel calls only kernels of its own file, because numba's cache watches that one file. It is
always given the same argument types, because each new combination is compiled anew.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_compiler = partial(numba.njit, nogil=True, fastmath=True, error_model="numpy")


def kernel(function: Function) -> Function:
    """Compile `function` on first use, keep the code on disk, and run it without the GIL."""
    try:
        return _compiler(cache=True)(function)
    except RuntimeError:  # no folder is writable; without this a read-only install cannot start
        return _compiler()(function)
