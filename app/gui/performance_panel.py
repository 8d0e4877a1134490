"""Frame rate and latency, against the frame budget."""

from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QHBoxLayout, QLabel

from ..playback.statistics import SPAN
from .session import Session
from .widgets import Panel

_STAGES = ("read", "analyse", "draw", "paint", "latency")
_CAUSES = ("reading", "analysis", "display")
_REDRAW_MS = 125


class PerformancePanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.figures = QLabel()
        self.figures.setAccessibleName("Time per stage and dropped frames")
        self._layout = QHBoxLayout(self)
        self._layout.setContentsMargins(4, 0, 10, 2)
        self._layout.addWidget(self.figures, 0, Qt.AlignmentFlag.AlignRight)
        self._graphs: list[tuple[Any, Any, Any]] = []  # plot, curve and budget line
        self._timer = QTimer(self, singleShot=True, interval=_REDRAW_MS)
        self._timer.timeout.connect(self._redraw)
        session.frame_ready.connect(self._schedule)
        self._show_figures(None)
        self.figures.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 42)

    def set_active(self, active: bool) -> None:
        super().set_active(active)
        self._schedule()

    def _schedule(self) -> None:
        if self.is_active and self.session.rendered and not self._timer.isActive():
            self._timer.start()

    def _build_graphs(self) -> None:
        from .plot import BLUE, ORANGE, Plot

        for place, (name, colour) in enumerate((("FPS", BLUE), ("latency, ms", ORANGE))):
            plot = Plot(name, left=name)
            plot.setXRange(-SPAN, 0, padding=0.02)
            plot.getAxis("bottom").setTicks([[(-10, "−10 s"), (-5, "−5 s"), (0, "now")]])
            plot.getAxis("bottom").setStyle(hideOverlappingLabels=False)
            plot.getAxis("left").setStyle(maxTickLevel=0)
            budget = plot.addLine(y=0, pen={"color": "#888", "style": Qt.PenStyle.DashLine})
            self._graphs.append((plot, plot.plot(pen=colour), budget))
            self._layout.insertWidget(place, plot, 1)
        self._graphs[0][0].setToolTip("Frames painted each second. Dashed: the source's rate.")
        self._graphs[1][0].setToolTip("From capture to screen. Dashed: one frame's time.")

    def _redraw(self) -> None:
        statistics, source = self.session.statistics, self.session.source
        if not self._graphs:
            # Importing pyqtgraph takes a few frames' time, so a file is paused meanwhile.
            waits = self.session.is_playing and self.session.frame_count > 0
            self.session.play(self.session.is_playing and not waits)
            self._build_graphs()
            self.session.play(self.session.is_playing or waits)
        if not (statistics.samples and source):
            for _, curve, _ in self._graphs:
                curve.setData([], [])
            self._show_figures(None)
            return
        ago, *series = statistics.series()
        budgets = source.rate, 1000 / source.rate
        for (plot, curve, line), values, budget in zip(self._graphs, series, budgets, strict=True):
            curve.setData(ago, values)
            line.setValue(budget)
            # In steps, since the axis is slow to redraw.
            plot.setYRange(0, 1.3 * budget * min(1 + values.max() // (1.3 * budget), 4), padding=0)
        self._show_figures(statistics.summary(), series[0][-1])

    def _show_figures(
        self, summary: dict[str, tuple[float, float]] | None, rate: float = 0
    ) -> None:
        def line(title: str, cells: list[str]) -> str:
            data = "".join(f"<td align=right>{cell}</td>" for cell in cells)
            return f"<tr><td>{title}</td>{data}</tr>"

        rows = [line("ms", list(_STAGES))] + [
            line(title, [f"{summary[stage][i]:.1f}" if summary else "–" for stage in _STAGES])
            for i, title in enumerate(("median", "95%"))
        ]
        drops = ", ".join(f"{c} {self.session.dropped[c]}" for c in _CAUSES)
        self.figures.setText(
            f"<b>{f'{rate:.1f}' if summary else '–'} FPS</b>"
            f"<table width=100% cellspacing=2>{''.join(rows)}</table>"
            f"<div>Dropped in {drops}</div>"
        )
