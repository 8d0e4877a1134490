"""Scores against true masks, following the sliders."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QVBoxLayout

from jsal_core.box import Box
from jsal_core.errors import SourceError
from jsal_core.evaluation.pairing import pair_frames
from jsal_core.media.stills import PICTURE_SUFFIXES

from ..playback.frame_metrics import FrameMetrics
from .canvas import Canvas
from .dialogs import ask_for_folder, ask_to_open, file_filter
from .session import Session
from .sweep_box import SweepBox
from .task import Report, TaskBar
from .widgets import Panel, button, named, plain_label, row

_REDRAW_MS = 100
_LEGEND = "Green is right, orange is false, blue is missed."


class TruthPanel(Panel):
    def __init__(self, session: Session, canvas: Canvas) -> None:
        super().__init__(session)
        self._canvas = canvas
        self._truth: dict[int, Path | Box] = {}
        self._curve: Any = None
        self.errors = named(QCheckBox("Colour the errors"), "Colour the errors", _LEGEND)
        self.errors.setChecked(True)
        self.errors.toggled.connect(self._ask)
        self.scores = plain_label(wrap=True)
        self.pairing = TaskBar(session, "Pairing")
        self.sweep = SweepBox(session)
        self._layout = QVBoxLayout(self)
        self._layout.setSpacing(4)
        self._layout.addLayout(
            row(
                button("Masks…", self.ask_for_masks, "Open a mask, or a folder of them."),
                button("Draw box", self.draw_box, "Drag a box around the object on this frame."),
                button("Clear", self.clear),
            )
        )
        for widget in (self.pairing, self.errors, self.scores):
            self._layout.addWidget(widget)
        self._layout.addWidget(self.sweep, 1)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._redraw)
        canvas.box_drawn.connect(self._add_box)
        session.source_changed.connect(self.clear)
        session.frame_ready.connect(self._schedule)

    def set_active(self, active: bool) -> None:
        super().set_active(active)
        if active and self._curve is None:
            from .plot import BLUE, Plot

            plot = Plot("Precision and recall", left="precision", bottom="recall")
            plot.setRange(xRange=(0, 1), yRange=(0, 1), padding=0.03)
            self._curve = plot.plot(pen={"color": BLUE, "width": 2})
            self._layout.insertWidget(self._layout.indexOf(self.sweep), plot, 1)
            self.sweep.build_plot()
        self._ask()
        self._schedule()

    def ask_for_masks(self) -> None:
        source = self.session.source
        if source is None or source.is_live:
            self.session.problem.emit("Masks need a file or a folder. For a camera, draw a box.")
        elif not source.is_timed and len(source.files) == 1:
            if path := ask_to_open(self, "Open mask", file_filter("Pictures", PICTURE_SUFFIXES)):
                self.open_masks(path)
        elif path := ask_for_folder(self, "Open folder of masks"):
            self.open_masks(path)

    def open_masks(self, path: Path) -> None:
        source, problems = self.session.source, list[str]()
        if source is None:
            return

        def pair(report: Report) -> dict[int, Path]:
            if masks := pair_frames(source, path, problems):
                return masks
            raise SourceError(f"{path}: no mask here pairs with {source.name}")

        def adopt(masks: dict[int, Path]) -> None:
            self._truth = dict(masks)
            self.session.problem.emit("\n".join(problems))
            self._ask()

        self.pairing.stop()
        self.pairing.start(pair, adopt)

    def draw_box(self) -> None:
        self.session.play(False)
        self._canvas.start_drawing()

    def clear(self) -> None:
        self.pairing.stop()
        self._truth = {}
        self._ask()

    def _add_box(self, box: Box) -> None:
        if self.session.rendered:
            self._truth = {**self._truth, self.session.rendered.frame.index: box}
            self._ask()

    def _ask(self) -> None:
        truth = self._truth if self.is_active and self._truth else None
        self.session.change(truth=truth, errors=self.errors.isChecked())

    def _schedule(self) -> None:
        if self.is_active and not self._timer.isActive():
            self._timer.start(_REDRAW_MS if self.session.is_playing else 0)

    def _redraw(self) -> None:
        metrics = self.session.rendered.metrics if self.session.rendered else None
        if isinstance(metrics, FrameMetrics):
            self.scores.setText(
                f"F {metrics.map.adaptive_f:.3f}    MAE {metrics.map.mae:.3f}\n"
                f"IoU of mask {metrics.mask_iou:.3f}, of box {metrics.box_iou:.3f}"
            )
            found = metrics.map.recall > 0
            self._curve.setData(metrics.map.recall[found], metrics.map.precision[found])
        else:
            hint = "This frame has no mask." if self._truth else "Open masks, or draw a box."
            self.scores.setText(metrics or f"{hint}\n")
            self._curve.setData([], [])
