"""How inner loops are compiled.

A kernel calls only kernels of its own file, because numba's cache watches that one file. It is
always given the same argument types, because each new combination is compiled anew.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from .files import check_writable


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on first use, keep the code on disk, and run it without the GIL."""
    compiled = numba.njit(nogil=True, fastmath=True, error_model="numpy")(function)
    if folder := _cache_folder():
        before, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)  # read only here
        try:
            compiled._cache = _QuickCache(function)
        finally:
            numba.config.CACHE_DIR = before
    return compiled


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """numba's own sets up the whole compiler before it loads any code, which takes 0.2 s."""

    def load_overload(self, signature: object, context: object) -> object:
        rtsys.initialize(context)  # the allocator is all that loaded code needs
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


@cache
def _cache_folder() -> Path | None:
    """The first folder that can be written to, if any.

    numba would look for one itself, but in a read-only install its check hangs on Windows, and
    it raises on any system if the user's home is read-only too.
    """
    own = Path(__file__).with_name("__pycache__"), platformdirs.user_cache_path("jsal", False)
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    for folder in [Path(chosen)] if chosen else own:
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            check_writable(folder)
            return folder
    return None
