"""Frame rate and latency, against the frame budget."""

from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QFrame, QLabel

from jsal_core.imaging.arrays import Floats

from ..playback.statistics import SPAN
from .session import Session
from .widgets import Panel, column, plain_label, row, with_role

_STAGES = ("read", "analyse", "draw", "paint", "latency")
_CAUSES = ("reading", "analysis", "display")
_REDRAW_MS = 250


class Gauge(QFrame):
    """A large figure, and a graph of it in which a dashed line is the budget."""

    def __init__(self, title: str, colour: str, tip: str) -> None:
        super().__init__()
        self._title, self._colour = title, colour
        self._graph: Any = None
        self.figure = plain_label("–")
        self.figure.setStyleSheet(f"color: {colour}")
        font = QFont(self.font())
        font.setPointSizeF(2.7 * font.pointSizeF())
        font.setBold(True)
        self.figure.setFont(font)
        self.figure.setFixedWidth(self.figure.fontMetrics().horizontalAdvance("00.0") + 2)
        words = column(self.figure, plain_label(title, "dim"), spacing=0)
        words.setAlignment(Qt.AlignmentFlag.AlignVCenter)
        self._layout = row()
        self._layout.addLayout(words)
        self._layout.addStretch()
        self._layout.setContentsMargins(10, 3, 6, 3)
        with_role(self, "card").setLayout(self._layout)
        self.setMinimumHeight(4 * self.fontMetrics().height() + 6)
        self.setToolTip(tip)

    @property
    def has_graph(self) -> bool:
        return self._graph is not None

    def build_graph(self) -> None:
        from .plot import Graph

        self._graph = Graph(self._title, self._colour, SPAN)
        self._layout.addWidget(self._graph, 1)

    def show_values(self, figure: float | None, ago: Floats, values: Floats, budget: float) -> None:
        self.figure.setText("–" if figure is None else f"{figure:.{int(figure < 99.9)}f}")
        self._graph.show_values(ago, values, budget)


class PerformancePanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        rate_tip = "Frames painted each second, for the last 10 s. Dashed: the source's rate."
        latency_tip = "From capture to screen; the graph has the worst. Dashed: one frame's time."
        self.rate = Gauge("FPS", "#2b93e6", rate_tip)
        self.latency = Gauge("ms latency", "#e07b1a", latency_tip)
        self.figures = with_role(QLabel(), "dim")
        self.figures.setAccessibleName("Time per stage and dropped frames")
        font = QFont(self.font())
        font.setPointSizeF(0.9 * font.pointSizeF())
        self.figures.setFont(font)
        self.figures.setFixedWidth(self.figures.fontMetrics().horizontalAdvance("0") * 43)
        layout = row(self.rate, self.latency, self.figures, spacing=8)
        layout.setContentsMargins(8, 4, 8, 4)
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._timer = QTimer(self, singleShot=True, interval=_REDRAW_MS)
        self._timer.timeout.connect(self._redraw)
        session.frame_ready.connect(self._schedule)
        self._show_figures({})

    def set_active(self, active: bool) -> None:
        super().set_active(active)
        self._schedule()

    def _schedule(self) -> None:
        if self.is_active and self.session.rendered and not self._timer.isActive():
            self._timer.start()

    def _redraw(self) -> None:
        statistics, source = self.session.statistics, self.session.source
        if not self.rate.has_graph:
            # Importing pyqtgraph takes a few frames' time, so a file is paused meanwhile.
            waits = self.session.is_playing and self.session.frame_count > 0
            self.session.play(self.session.is_playing and not waits)
            self.rate.build_graph()
            self.latency.build_graph()
            self.session.play(self.session.is_playing or waits)
        ago, rates, latencies = statistics.series()
        budget, summary = source.rate if source else 30, statistics.summary()
        self.rate.show_values(rates[-1] if summary else None, ago, rates, budget)
        latency = statistics.recent_latency() if summary else None
        self.latency.show_values(latency, ago, latencies, 1000 / budget)
        self._show_figures(summary)

    def _show_figures(self, summary: dict[str, tuple[float, float]]) -> None:
        def line(title: str, cells: list[str]) -> str:
            data = "".join(f"<td align=right>{cell}</td>" for cell in cells)
            return f"<tr><td>{title}</td>{data}</tr>"

        rows = [line("ms", list(_STAGES))] + [
            line(title, [f"{summary[stage][i]:.1f}" if summary else "–" for stage in _STAGES])
            for i, title in enumerate(("median", "95%"))
        ]
        drops = ", ".join(f"{c} {self.session.dropped[c]}" for c in _CAUSES)
        rows.append(f"<tr><td colspan=6>Dropped in {drops}</td></tr>")
        self.figures.setText(f"<table width=100% cellspacing=1>{''.join(rows)}</table>")
