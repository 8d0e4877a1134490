"""Ending in good order when the terminal is closed."""

import atexit
import ctypes
import os
import signal
import sys
from collections.abc import Callable
from time import sleep

_CONSOLE_CLOSED = 2  # Windows's CTRL_CLOSE_EVENT


def on_hang_up(stop: Callable[[], None]) -> None:
    """Call `stop` when the terminal is closed, and let the process end by itself."""
    if sys.platform == "win32":

        @ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)
        def handle(event: int) -> bool:
            if event == _CONSOLE_CLOSED:
                stop()
                sleep(10)  # Windows ends the process as soon as this returns, or after 5 s
            return False

        atexit.register(lambda: handle)  # it must not be freed
        ctypes.windll.kernel32.SetConsoleCtrlHandler(handle, True)
    elif signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # which is what nohup asks for
        terminals = [number for number in (1, 2) if os.isatty(number)]

        def handle(*_: object) -> None:
            for number in terminals:  # or the next line written would be an error
                os.dup2(os.open(os.devnull, os.O_WRONLY), number)
            stop()

        signal.signal(signal.SIGHUP, handle)
