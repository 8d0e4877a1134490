"""Long work in the background, with progress and cancel."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from jsal_core.errors import Cancelled, JsalError, reason
from jsal_core.runtime.memory import release_freed_memory
from jsal_core.runtime.threads import stopping_on

from .session import Session
from .widgets import icon_button, row, with_role

Report = Callable[[int, int | None], None]  # done, total


class TaskBar(QWidget):
    """Runs one piece of work at a time, and shows only while it does."""

    progressed = Signal()

    def __init__(self, session: Session, name: str) -> None:
        super().__init__()
        self._session, self._name = session, name
        self._thread: threading.Thread | None = None
        self._cancel = threading.Event()
        self._progress: list[int] = [0, 0]
        self._bar = QProgressBar()
        self._bar.setAccessibleName(f"{name} progress")
        self._bar.setMaximumHeight(self.fontMetrics().height() + 2)
        self._bar.setFormat(f"{name} %p%")
        self.cancel_button = with_role(icon_button("close-line", "Cancel", self.cancel), "small")
        layout = row(self._bar, self.cancel_button, stretch=self._bar)
        self.setLayout(layout)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._poll)
        self.hide()

    @property
    def is_running(self) -> bool:
        return self._thread is not None

    @property
    def done(self) -> int:
        return self._progress[0]

    def start(self, work: Callable[[Report], Any], on_done: Callable[[Any], None]) -> None:
        """Run `work` on a thread, then give its outcome to `on_done` on this one."""
        outcome: Future[Any] = Future()
        cancel, progress = threading.Event(), [0, 0]

        def report(done: int, total: int | None) -> None:
            progress[:] = done, max(total, done) if total else 0

        def run() -> None:
            try:
                with stopping_on(cancel):
                    outcome.set_result(work(report))
            except Cancelled:
                outcome.set_exception(Cancelled())  # the raised one's traceback holds frames
            except BaseException as error:
                outcome.set_exception(error)
            release_freed_memory()

        self._outcome, self._on_done = outcome, on_done
        self._cancel, self._progress = cancel, progress
        self._thread = threading.Thread(target=run, name=f"jsal-{self._name.lower()}")
        self._thread.start()
        self._bar.setRange(0, 0)
        self._timer.start()
        self.show()

    def cancel(self) -> None:
        self._cancel.set()

    def stop(self) -> None:
        """Cancel, and wait for the thread."""
        self.cancel()
        if self._thread:
            self._thread.join()
        self._thread = None
        self._timer.stop()
        self.hide()

    def _poll(self) -> None:
        self._bar.setMaximum(self._progress[1])
        self._bar.setValue(self._progress[0])
        if not self._outcome.done():
            self.progressed.emit()
            return
        self.stop()
        error = self._outcome.exception()
        if error is None:
            self._on_done(self._outcome.result())
        elif isinstance(error, Cancelled):
            self._session.notice.emit(f"{self._name} cancelled")
        else:
            text = (
                str(error)
                if isinstance(error, JsalError)
                else f"{self._name} failed: {reason(error)}"
            )
            self._session.problem.emit(text)


class AutomaticTask(TaskBar):
    """Work that starts again whenever its inputs have changed and come to rest. A thin bar."""

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session, name)
        self._inputs: object = None
        self._begin: Callable[[], None] = lambda: None
        self._rest = QTimer(self, singleShot=True, interval=400)
        self._rest.timeout.connect(self._restart)
        self._bar.setTextVisible(False)
        self._bar.setFixedHeight(4)
        self.cancel_button.hide()
        policy = self.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.setSizePolicy(policy)

    @property
    def is_busy(self) -> bool:
        """Running, or about to."""
        return self._inputs is not None and (self.is_running or self._rest.isActive())

    def keep_current(
        self, inputs: object, work: Callable[[Report], Any], on_done: Callable[[Any], None]
    ) -> bool:
        """Whether `inputs` are new. If they are None, there is nothing to do."""
        if inputs == self._inputs:
            return False
        self._inputs, self._begin = inputs, lambda: self.start(work, on_done)
        self.cancel()  # and wait for the thread only later, so that a slider stays smooth
        self._timer.stop()
        self._progress = [0, 0]
        self._rest.start()
        return True

    def stop(self) -> None:
        self._rest.stop()
        super().stop()

    def _restart(self) -> None:
        self.stop()
        if self._inputs is not None:
            self._begin()
