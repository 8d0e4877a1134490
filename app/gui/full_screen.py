"""Full screen, however it was entered. Panels are put away, and can be called up again."""

from collections.abc import Sequence

from PySide6.QtCore import QByteArray, QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QMainWindow, QWidget

from .actions import Actions
from .panels import Panels
from .widgets import action_button, row, with_role

_LINGER_MS = 2500


class FullScreen(QObject):
    """While the pointer moves, a few buttons float over the picture."""

    def __init__(self, window: QMainWindow, canvas: QWidget, panels: Panels) -> None:
        super().__init__(window)
        self._window, self._canvas, self._panels = window, canvas, panels
        self._bars: Sequence[QWidget] = ()
        self._before: QByteArray | None = None  # the docks, while in full screen
        self.controls = with_role(QFrame(canvas), "card")
        self.controls.hide()
        self._timer = QTimer(self, singleShot=True, interval=_LINGER_MS)
        self._timer.timeout.connect(self._hide_controls)
        canvas.installEventFilter(self)

    def attach(self, actions: Actions, bars: Sequence[QWidget]) -> None:
        """Take the buttons' actions, and the bars to put away."""
        self._bars = bars
        names = "Play", "Settings", "Compare", "Stages", "Performance", "Leave full screen"
        layout = row(*(action_button(actions[name], with_text=True) for name in names), spacing=2)
        layout.setContentsMargins(5, 4, 5, 4)
        self.controls.setLayout(layout)

    def normal_layout(self) -> QByteArray:
        """The docks as they are outside full screen."""
        return self._before or self._panels.save_layout()

    def toggle(self) -> None:
        self._window.setWindowState(self._window.windowState() ^ Qt.WindowState.WindowFullScreen)

    def leave(self) -> None:
        self._window.setWindowState(self._window.windowState() & ~Qt.WindowState.WindowFullScreen)

    def follow_window_state(self) -> None:
        """Call whenever that state has changed."""
        is_full, compare = self._window.isFullScreen(), self._panels.docks["Compare"]
        if is_full == (self._before is not None):
            return
        if self._before is None:
            self._before = self._panels.save_layout()
            for dock in self._panels.docks.values():
                dock.setHidden(dock is not compare or dock.isHidden())  # it is part of the picture
            self._canvas.setFocus()
        else:
            compares = not compare.isHidden()
            self._panels.restore_layout(self._before)
            compare.setVisible(compares)
            self._before = None
        for bar in self._bars:
            bar.setVisible(not is_full)
        self._show_controls()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.MouseMove, QEvent.Type.Resize) and self._before:
            self._show_controls()
        return False

    def _show_controls(self) -> None:
        controls, canvas = self.controls, self._canvas
        controls.setVisible(self._before is not None)
        controls.adjustSize()
        controls.move(
            (canvas.width() - controls.width()) // 2, canvas.height() - controls.height() - 18
        )
        self._timer.start()

    def _hide_controls(self) -> None:
        if self.controls.underMouse():
            self._timer.start()
        else:
            self.controls.hide()
