"""Settings of the whole process, which the library must not make for its callers."""

import atexit
import ctypes
import gc
import os
import sys
import warnings
from io import TextIOWrapper

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # from glibc's malloc.h


def tune_process() -> None:
    """Call before NumPy or OpenCV is imported. Worker processes inherit the variables."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are too small for threads
    # Decoders and workers already fill every core, so OpenCV's own threads would only spin.
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # we report its failures in our own words
    # Seconds that a read from a stalled camera blocks, and so that closing can take; else 10.
    os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", "3")
    for unused in ("scipy", "cffi"):  # numba imports them if they are installed, which takes 0.4 s
        sys.modules.setdefault(unused, None)  # type: ignore[arg-type]
    warnings.filterwarnings("ignore", module="PIL")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):  # redirected on Windows, it could not encode Ω
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # glibc would return each freed frame to the system. This saves patch 15% of a 1080p run.
    _tune_allocator(_MMAP_THRESHOLD, 32 << 20)
    _tune_allocator(_TRIM_THRESHOLD, 128 << 20)
    _tune_allocator(_ARENA_MAX, 1)  # or every short-lived thread would keep frames of its own


def tune_for_batches() -> None:
    # Collecting cycles takes 0.2 s while the libraries load, and as long again on exit.
    gc.set_threshold(20_000)  # frames are in no cycles, so they are still freed at once
    atexit.register(gc.freeze)


def tune_for_encoding() -> None:
    """Return large frames after all. Beside encoding that costs little, and saves 70 MB."""
    _tune_allocator(_MMAP_THRESHOLD, 4 << 20)


def _tune_allocator(setting: int, value: int) -> None:
    if sys.platform == "linux" and (tune := getattr(ctypes.CDLL(None), "mallopt", None)):
        tune(setting, value)
