"""Many small files on all cores. On threads, the GIL makes 5,000 pictures take 15% longer."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent import futures
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import cv2

from ..errors import JsalError
from .threads import CORES, check_stop, outcome_of, parallel_map, stopping_on

_LEAST_FILES = 2000  # files; fewer are done sooner than processes can start
_SMALL_FILE = 1_000_000  # bytes; larger ones are mostly decoding, which releases the GIL
_BATCH = 24

_worker: tuple[Callable[[Any], Any], Any]  # in a worker: its function and its stop event


def map_files[Item, Outcome](
    function: Callable[[Item], Outcome], items: Sequence[Item], files: Sequence[Path]
) -> Generator[Outcome]:
    """`parallel_map`, in processes if these `files` make that faster. It must all pickle."""
    if CORES == 1 or len(items) < _LEAST_FILES or _is_large(files[len(files) // 2]):
        yield from parallel_map(function, items)
        return
    context = multiprocessing.get_context("spawn")
    stop = context.Event()
    pool = futures.ProcessPoolExecutor(min(CORES, 32), context, _start_worker, (function, stop))

    def submit(start: int) -> Any:
        with _shielded_from_ctrl_c():  # a submission may start a process
            return pool.submit(_do_batch, items[start : start + _BATCH])

    try:
        batches = map(submit, range(0, len(items), _BATCH))
        running = deque(islice(batches, 3 * CORES))
        while running:
            yield from outcome_of(running.popleft())
            running.extend(islice(batches, 1))
    except futures.BrokenExecutor as error:
        raise JsalError("a worker process was ended, perhaps for lack of memory") from error
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _is_large(file: Path) -> bool:
    return file.is_file() and file.stat().st_size > _SMALL_FILE


@contextmanager
def _shielded_from_ctrl_c() -> Iterator[None]:
    """A process started in here never sees Ctrl-C or a hang-up, and stops when we tell it to."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(function: Callable[[Any], Any], stop: Any) -> None:
    global _worker
    _worker = function, stop
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cv2.setNumThreads(1)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do_batch(batch: Sequence[Any]) -> list[Any]:
    function, stop = _worker
    outcomes = []
    with stopping_on(stop):
        for item in batch:
            check_stop()
            outcomes.append(function(item))
    return outcomes
