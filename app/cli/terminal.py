"""Progress and Ctrl-C on a terminal."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter

from ..hang_up import on_hang_up


@contextmanager
def progress_bar(wanted: bool = True) -> Iterator[Callable[[int, int | None], None]]:
    """Yields a function of (done, total). Draws on standard error, and only on a terminal."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = BarColumn(), MofNCompleteColumn(), "{task.description}", TimeRemainingColumn()
    console = Console(stderr=True)
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False)
    with bar:
        task, began = bar.add_task("starting", total=None), 0.0

        def show(done: int, total: int | None) -> None:
            nonlocal began
            began = began or perf_counter()
            rate = f"{(done - 1) / max(perf_counter() - began, 1e-6):.0f} frames/s"
            bar.update(task, completed=done, total=total and max(total, done), description=rate)

        yield show


@contextmanager
def interruptible() -> Iterator[None]:
    """Ctrl-C, a polite kill or a closed terminal stops the work between frames.

    A second Ctrl-C ends the process at once.
    """
    from jsal_core.runtime.threads import stopping_on

    cancel = threading.Event()

    def stop(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        cancel.set()

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    on_hang_up(cancel.set)
    try:
        with stopping_on(cancel):
            yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
