"""A dock that scrolls rather than clip its panel, and tells the panel when it can be seen."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDockWidget, QFrame, QScrollArea, QSizePolicy, QStyle

from .widgets import Panel


class _Scroller(QScrollArea):
    """Scrolls one way only, and is always large enough for the panel the other way."""

    def __init__(self, panel: Panel, is_upright: bool) -> None:
        super().__init__()
        self._panel, self._is_upright = panel, is_upright
        self.setWidget(panel)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        if panel.is_compact:
            self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)

    def minimumSizeHint(self) -> QSize:
        bar = self.style().pixelMetric(QStyle.PixelMetric.PM_ScrollBarExtent)
        needed = self._panel.minimumSizeHint().expandedTo(self._panel.minimumSize())
        if self._is_upright:
            return QSize(needed.width() + bar, min(needed.height(), 170))
        return QSize(200, needed.height() + bar)

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()


class Dock(QDockWidget):
    def __init__(self, title: str, panel: Panel, area: Qt.DockWidgetArea) -> None:
        super().__init__(title)
        areas = Qt.DockWidgetArea
        sides = areas.LeftDockWidgetArea | areas.RightDockWidgetArea
        is_upright = bool(area & sides)
        self.setObjectName(title)
        self.setAllowedAreas(sides if is_upright else ~sides)
        self.setWidget(_Scroller(panel, is_upright))
        self.visibilityChanged.connect(panel.set_active)
