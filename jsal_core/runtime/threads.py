"""Threads that can be stopped, and iterators that run on them."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress
from time import monotonic

from ..errors import Cancelled

CORES = os.process_cpu_count() or 1
_GRACE = 0.4  # seconds
_this_thread = threading.local()


@contextmanager
def stopping_on(event: threading.Event) -> Iterator[None]:
    """Within this block, `check_stop` raises in this thread once `event` is set."""
    outer, _this_thread.stop = getattr(_this_thread, "stop", None), event
    try:
        yield
    finally:
        _this_thread.stop = outer


def check_stop() -> None:
    """Called between slow steps, such as compilations, to give up if the work is unwanted."""
    stop = getattr(_this_thread, "stop", None)
    if stop is not None and stop.is_set():
        raise Cancelled


def read_ahead[Item](
    items: Generator[Item],
    depth: int = 2,
    *,
    newest_only: bool = False,
    patience: float | None = None,
) -> Generator[Item]:
    """Run `items` on its own thread, up to `depth` items ahead.

    With `newest_only` the thread never waits, and the oldest item is dropped. Its error is raised
    here, after the items before it. Closing this generator closes `items` and joins the thread.

    `patience` is for items that may block: after that many seconds without one it raises
    `TimeoutError`, and on closing it waits only a moment for the thread.
    """
    waiting: deque[Item] = deque(maxlen=depth)
    changed = threading.Condition()
    stop = threading.Event()
    ended: Future[None] = Future()

    def produce() -> None:
        try:
            # Kept as an error, `Cancelled` would hold the last frames in a cycle of references.
            with suppress(Cancelled), stopping_on(stop), closing(items):
                for item in items:
                    with changed:
                        changed.wait_for(
                            lambda: newest_only or len(waiting) < depth or stop.is_set()
                        )
                        waiting.append(item)
                        changed.notify_all()
                    check_stop()
            ended.set_result(None)
        except BaseException as error:
            ended.set_exception(error)
        with changed:
            changed.notify_all()

    # A daemon, so that a caller who never closes the generator can still exit.
    thread = threading.Thread(target=produce, name="jsal-read-ahead", daemon=True)
    thread.start()
    try:
        while True:
            check_stop()
            with changed:
                began = monotonic()
                while not changed.wait_for(lambda: waiting or ended.done(), timeout=0.1):
                    check_stop()
                    if patience and monotonic() - began > patience:
                        raise TimeoutError
                if not waiting:
                    return ended.result()
                item = waiting.popleft()
                changed.notify_all()
            yield item
    finally:
        stop.set()
        with changed:
            changed.notify_all()
        thread.join(None if patience is None else _GRACE)


def parallel_map[Item, Outcome](
    function: Callable[[Item], Outcome], items: Iterable[Item], workers: int = CORES
) -> Generator[Outcome]:
    """`map` on several threads: in order, and only a few items ahead, so memory stays flat."""
    stop = threading.Event()

    def work(item: Item) -> Outcome:
        with stopping_on(stop):
            return function(item)

    pool = ThreadPoolExecutor(workers, "jsal-pool")
    # Items are taken on another thread, so that a slow one holds back no finished outcome.
    futures = read_ahead((pool.submit(work, item) for item in items), workers)
    try:
        with closing(futures):
            yield from map(outcome_of, futures)
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def outcome_of[Outcome](future: Future[Outcome]) -> Outcome:
    """Wait for it, unless this thread is asked to stop."""
    while not wait([future], timeout=0.1).done:
        check_stop()
    return future.result()
