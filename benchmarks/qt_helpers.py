"""A real window for the benchmarks, with preferences of its own."""

from time import perf_counter

from PySide6.QtCore import QEventLoop, QSettings, Qt, QTimer
from PySide6.QtWidgets import QApplication

from jsal_app.gui.session import Session
from jsal_app.gui.window import Window
from jsal_core import Settings


def open_window(folder):
    if QApplication.instance() is None:
        QApplication([])
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder))
    window = Window(Session(Settings()))
    window.panels.reset_layout()
    window.show()
    return window


def wait(seconds, until=lambda: False, every=0.001):
    """Run the event loop this long, or until `until()`, which is asked `every` so many seconds.

    Returns whether that came true.
    """
    loop, end, outcome = QEventLoop(), perf_counter() + seconds, []

    def check():
        if until():
            outcome.append(True)
        if outcome or perf_counter() >= end:
            loop.quit()

    timer = QTimer(interval=round(1000 * min(every, seconds)), timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(check)
    timer.start()
    loop.exec()
    timer.stop()
    return bool(outcome)
