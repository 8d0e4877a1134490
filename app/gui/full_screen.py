"""Full screen, with the panels and bars put away."""

from collections.abc import Sequence

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget


class FullScreen:
    def __init__(self, window: QMainWindow, bars: Sequence[QWidget]) -> None:
        self._window, self._bars = window, bars
        self._before: tuple[QByteArray, QByteArray] | None = None

    def normal_layout(self) -> tuple[QByteArray, QByteArray]:
        """The window's geometry and docks as they are outside full screen."""
        return self._before or (self._window.saveGeometry(), self._window.saveState())

    def toggle(self) -> None:
        if self._before:
            self.leave()
            return
        window, self._before = self._window, self.normal_layout()
        for widget in (*window.findChildren(QDockWidget), *self._bars):
            widget.hide()
        window.setWindowState(window.windowState() | Qt.WindowState.WindowFullScreen)

    def leave(self) -> None:
        window, before, self._before = self._window, self._before, None
        if before:
            window.setWindowState(window.windowState() & ~Qt.WindowState.WindowFullScreen)
            window.restoreState(before[1])
            for widget in self._bars:
                widget.show()
