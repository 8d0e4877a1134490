"""Settings of the whole process, which the library must not make for its callers."""

import atexit
import gc
import os
import sys
import warnings

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # from glibc's malloc.h


def tune_process() -> None:
    """Call before NumPy or OpenCV is imported. Worker processes inherit the variables."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are too small to share out
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # we report its failures in our own words
    warnings.filterwarnings("ignore", module="PIL")
    # The large libraries make many objects, which would be searched for cycles again and again.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    if sys.platform == "linux":
        _keep_freed_frames()


def tune_for_batches() -> None:
    """Decoders and workers already fill every core, so OpenCV's own threads would only spin."""
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")


def _keep_freed_frames() -> None:
    """glibc hands each freed frame back to the system, and page faults then cost more than us."""
    import ctypes

    if tune := getattr(ctypes.CDLL(None), "mallopt", None):
        tune(_MMAP_THRESHOLD, 32 << 20)
        tune(_ARENA_MAX, 1)  # or every short-lived thread would keep frames of its own
        tune(_TRIM_THRESHOLD, 128 << 20)
