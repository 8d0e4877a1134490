"""A pyqtgraph plot in the window's colours. pyqtgraph is slow to import, so import this late."""

import pyqtgraph
from PySide6.QtCore import QEvent, QSize, Qt

BLUE, ORANGE = "#2b8fdd", "#e07b1a"  # legible on light and on dark


class Plot(pyqtgraph.PlotWidget):  # type: ignore[misc]
    def __init__(self, name: str, *, left: str = "", bottom: str = "") -> None:
        super().__init__(enableMenu=False)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.setMinimumSize(150, 90)
        self.getPlotItem().setContentsMargins(0, 8, 10, 0)
        for side, label in (("left", left), ("bottom", bottom)):
            self.getAxis(side).enableAutoSIPrefix(False)
            self.getAxis(side).setStyle(maxTickLevel=1)
            self.setLabel(side, label or None)
        self.getAxis("bottom").setTickDensity(0.6)  # or its labels run together
        self._adopt_palette()

    def sizeHint(self) -> QSize:
        return self.minimumSize()

    def add_note(self, text: str, x: float, y: float) -> None:
        note = pyqtgraph.TextItem(text, ORANGE, anchor=(0.5, 1.1))
        note.setPos(x, y)
        self.addItem(note)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and vars(self).get("plotItem"):
            self._adopt_palette()
        super().changeEvent(event)

    def _adopt_palette(self) -> None:
        palette = self.palette()
        self.setBackground(palette.window().color())
        for side in ("left", "bottom"):
            self.getAxis(side).setPen(palette.placeholderText().color())
            self.getAxis(side).setTextPen(palette.windowText().color())
