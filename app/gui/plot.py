"""pyqtgraph plots in the window's colours. pyqtgraph is slow to import, so import this late."""

from math import ceil, log2

import numpy as np
import pyqtgraph
from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QApplication

from jsal_core.imaging.arrays import Floats

BLUE, ORANGE = "#2b93e6", "#e07b1a"  # legible on light and on dark


class Plot(pyqtgraph.PlotWidget):  # type: ignore[misc]
    def __init__(self, name: str, *, left: str = "", bottom: str = "") -> None:
        super().__init__(enableMenu=False, background=None)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setStyleSheet("background: transparent")
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.setMinimumSize(150, 120)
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
        note = pyqtgraph.TextItem(text, ORANGE, anchor=(0.5, 1.2))
        note.setPos(x, y)
        self.addItem(note)

    def changeEvent(self, event: QEvent) -> None:
        restyled = QEvent.Type.PaletteChange, QEvent.Type.StyleChange
        if event.type() in restyled and vars(self).get("plotItem"):
            self._adopt_palette()
        super().changeEvent(event)

    def _adopt_palette(self) -> None:
        palette = QApplication.palette()
        for side in ("left", "bottom", "right"):
            self.getAxis(side).setPen(palette.mid().color())
            self.getAxis(side).setTextPen(palette.placeholderText().color())


class Graph(Plot):
    """The last `span` seconds of one figure, filled, with its budget as a dashed line."""

    def __init__(self, name: str, colour: str, span: float) -> None:
        super().__init__(name)
        self.setMinimumSize(60, 40)
        self.getPlotItem().setContentsMargins(0, 0, 0, 0)
        right_only = False, False, True, False
        self.showAxes(right_only, showValues=right_only)
        self.getAxis("right").setWidth(26)
        self.getAxis("right").setStyle(tickLength=0)
        self.setXRange(-span, 0, padding=0)
        fill = QColor(colour)
        fill.setAlpha(70)
        pen = {"color": colour, "width": 2}
        self._curve = self.plot(pen=pen, fillLevel=0, brush=fill, antialias=True)
        self._budget = self.addLine(y=0, pen={"color": "#8a92a0", "style": Qt.PenStyle.DashLine})
        self._scale = 0, 0

    def show_values(self, ago: Floats, values: Floats, budget: float) -> None:
        self._curve.setData(ago, values)
        # One spike must not flatten the rest. The top doubles, since the axis is slow to redraw.
        highest = max(np.quantile(values, 0.95, method="lower") if values.size else 0, 1.3 * budget)
        scale = round(budget), 2 ** ceil(log2(highest / (1.3 * budget)))
        if scale != self._scale:
            self._scale = scale
            self._budget.setValue(budget)
            self.getAxis("right").setTicks([[(budget, f"{budget:.0f}")]])
            self.setYRange(0, 1.3 * budget * scale[1], padding=0)
