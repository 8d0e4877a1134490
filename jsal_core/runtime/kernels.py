"""How inner loops are compiled.

A kernel calls only kernels of its own file, because numba's cache watches that one file. It is
always given the same argument types, because each new combination is compiled anew.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from .threads import check_stop

Function = TypeVar("Function", bound=Callable[..., Any])


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    """numba's disk cache, except that a damaged file or a full disk only costs a compilation."""

    def load_overload(self, signature: object, context: object) -> object:
        check_stop()  # runs before each compilation, so stopping waits for one at most
        try:
            # numba's own method first imports its whole compiler, which loaded code does not need.
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        except Exception:  # unpickling damaged bytes can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def kernel(function: Function) -> Function:
    """Compile `function` on first use, keep the code on disk, and run it without the GIL."""
    compiled = numba.njit(nogil=True, fastmath=True, error_model="numpy")(function)
    # With no writable folder anywhere numba raises, and we compile in each process instead.
    with suppress(RuntimeError):
        compiled._cache = _ForgivingCache(function)
    return cast(Function, compiled)
