"""A dock that scrolls rather than clip its panel, and tells the panel when it can be seen."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDockWidget, QFrame, QScrollArea, QSizePolicy, QWidget

from .widgets import Panel, icon_button, plain_label, row

_SCROLL_BAR = 8  # its width in the style sheet


class _Scroller(QScrollArea):
    """Scrolls one way only, and is always large enough for the panel the other way."""

    def __init__(self, panel: Panel, is_upright: bool) -> None:
        super().__init__()
        self._panel, self._is_upright = panel, is_upright
        self.setWidget(panel)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        if panel.sizePolicy().verticalPolicy() == QSizePolicy.Policy.Maximum:
            self.setSizePolicy(panel.sizePolicy())
        never = Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        (self.setHorizontalScrollBarPolicy if is_upright else self.setVerticalScrollBarPolicy)(
            never
        )

    def minimumSizeHint(self) -> QSize:
        needed = self._panel.minimumSizeHint().expandedTo(self._panel.minimumSize())
        if self._is_upright:
            return QSize(needed.width() + _SCROLL_BAR, min(needed.height(), 150))
        return QSize(200, needed.height())

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()


class Dock(QDockWidget):
    """One at the side has a title to drag it by. One above or below leaves that room out."""

    def __init__(self, title: str, panel: Panel, area: Qt.DockWidgetArea) -> None:
        super().__init__(title)
        areas = Qt.DockWidgetArea
        sides = areas.LeftDockWidgetArea | areas.RightDockWidgetArea
        is_upright = bool(area & sides)
        self.setObjectName(title)
        self.setAllowedAreas(sides if is_upright else ~sides)
        self.setWidget(_Scroller(panel, is_upright))
        self.setTitleBarWidget(self._title_bar(title) if is_upright else _no_title_bar())
        panel.close_requested.connect(self.close)
        self.visibilityChanged.connect(panel.set_active)

    def _title_bar(self, title: str) -> QWidget:
        bar, label = QWidget(), plain_label(title, "heading")
        layout = row(label, icon_button("close-line", f"Close {title}", self.close), stretch=label)
        layout.setContentsMargins(10, 2, 4, 0)
        bar.setLayout(layout)
        return bar


def _no_title_bar() -> QWidget:
    bar = QWidget()
    bar.setLayout(row())  # for a size hint of zero
    return bar
