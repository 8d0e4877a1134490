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

from .files import check_writable


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on first use, keep the code on disk, and run it without the GIL."""
    folder, before = _cache_folder(), numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder or before)  # numba reads it while decorating, and only then
    try:
        return numba.njit(cache=bool(folder), nogil=True, fastmath=True, error_model="numpy")(
            function
        )
    finally:
        numba.config.CACHE_DIR = before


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
