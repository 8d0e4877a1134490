"""Scores against true masks, following the sliders."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QCheckBox, QLabel, QTabWidget

from jsal_core.box import Box
from jsal_core.errors import SourceError
from jsal_core.evaluation.metrics import FrameScore
from jsal_core.evaluation.pairing import pair_frames
from jsal_core.media.stills import PICTURE_SUFFIXES
from jsal_core.rendering.views import ERROR_COLOURS

from ..command_line import eval_command
from .canvas import Canvas
from .dialogs import ask_for_folder, ask_to_open, file_filter
from .session import Session
from .set_scores import SetScores
from .sweep_box import SweepBox
from .task import Report, TaskBar
from .widgets import Panel, button, column, icon_button, named, plain_label, row, with_role

_REDRAW_MS = 100
_FIGURES = {"adaptive_f": "F", "mae": "MAE", "j": "Mask IoU", "box_iou": "Box IoU"}


class TruthPanel(Panel):
    def __init__(self, session: Session, canvas: Canvas) -> None:
        super().__init__(session)
        self._canvas = canvas
        self._truth: dict[int, Path | Box] = {}
        self._masks: Path | None = None  # where all of the truth is from, if it is from files
        self._curves: list[Any] = []  # the set's, and the frame's
        self.errors = named(QCheckBox("Errors"), "Colour the errors", "Colour the errors")
        self.errors.clicked.connect(lambda on: session.change(errors=on))
        self.hint = plain_label(role="dim", wrap=True)
        self.scores = with_role(QLabel(), "card")
        self.scores.setMargin(4)
        self.pairing = TaskBar(session, "Pairing")
        self.whole_set, self.sweep = SetScores(session), SweepBox(session)
        self._tabs = QTabWidget()
        self._tabs.addTab(self.sweep, "Sweep")
        masks = button("Masks…", self.ask_for_masks, "Open a mask, or a folder of them.")
        tools = row(
            masks,
            button("Draw box", self.draw_box, "Drag a box around the object on this frame."),
            icon_button("terminal-box-line", "Copy the scoring command", self.copy_command),
            icon_button("eraser-line", "Clear the truth", self.clear),
            stretch=masks,
            spacing=4,
        )
        errors = row(self.errors, QLabel(_legend()), stretch=self.errors)
        layout = column(tools, self.pairing, self.hint, errors, self.scores, spacing=5)
        layout.addWidget(self.whole_set, 2)
        layout.addWidget(self._tabs, 4)
        layout.setContentsMargins(8, 2, 8, 4)
        self.setLayout(layout)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._redraw)
        self.whole_set.changed.connect(self._schedule)
        session.source_changed.connect(self.clear)
        session.frame_ready.connect(self._schedule)
        session.request_changed.connect(lambda: self.errors.setChecked(session.request.errors))

    def set_active(self, active: bool) -> None:
        super().set_active(active)
        if active and not self._curves:
            from .plot import BLUE, ORANGE, Plot

            plot = Plot("Precision and recall", left="precision", bottom="recall")
            plot.setToolTip("Blue is the whole set, and orange is this frame.")
            plot.setRange(xRange=(0, 1), yRange=(0, 1), padding=0.03)
            self._curves = [plot.plot(pen={"color": c, "width": 2}) for c in (BLUE, ORANGE)]
            self._tabs.addTab(plot, "Precision and recall")
            self.sweep.build_plot()
        self._ask()
        self._schedule()

    def ask_for_masks(self) -> None:
        source = self.session.source
        if source is None or not source.can_seek:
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
            self.session.problem.emit("\n".join(problems))
            self._adopt(dict(masks), path)

        self.pairing.stop()
        self.pairing.start(pair, adopt)

    def draw_box(self) -> None:
        self.session.play(False)
        self._canvas.start_drawing("Drag a box around the object", self.add_box)

    def add_box(self, box: Box) -> None:
        if self.session.rendered:
            self._adopt({**self._truth, self.session.rendered.frame.index: box}, None)

    def clear(self) -> None:
        self.pairing.stop()
        self._adopt({}, None)

    def start_sweep(self) -> None:
        self._tabs.setCurrentWidget(self.sweep)
        self.sweep.start()

    def copy_command(self) -> None:
        session, source = self.session, self.session.source
        if source is None or self._masks is None:
            session.problem.emit("The command needs masks in files. Open some, and draw no box.")
            return
        command = eval_command(source.name, self._masks, session.job(), self.sweep.swept)
        QApplication.clipboard().setText(command)
        session.notice.emit("Command copied")

    def _adopt(self, truth: dict[int, Path | Box], masks: Path | None) -> None:
        if truth and not self._truth:
            self.session.change(errors=True)
        self._truth, self._masks = truth, masks
        self._ask()

    def _ask(self) -> None:
        self.session.change(truth=self._truth if self.is_active and self._truth else None)

    def _schedule(self) -> None:
        if self.is_active and not self._timer.isActive():
            self._timer.start(_REDRAW_MS if self.session.is_playing else 0)

    def _redraw(self) -> None:
        metrics = self.session.rendered.metrics if self.session.rendered else None
        frame = metrics if isinstance(metrics, FrameScore) else None
        self.hint.setText(metrics if isinstance(metrics, str) else "Open masks, or draw a box.")
        self.hint.setVisible(isinstance(metrics, str) or not self._truth)
        whole = f"All {len(self._truth)}" if self._truth else "All"
        columns = {"This frame": frame.figures if frame else {}, whole: self.whole_set.figures}
        self.scores.setText(_table(columns))
        for curve, scores in zip(
            self._curves, (self.whole_set.scores, frame.map if frame else None), strict=True
        ):
            if scores:
                curve.setData(scores.recall[scores.recall > 0], scores.precision[scores.recall > 0])
            else:
                curve.setData([], [])


def _table(columns: dict[str, Mapping[str, float]]) -> str:
    def line(title: str, cells: list[str]) -> str:
        data = "".join(f"<td width=34% align=right>{cell}</td>" for cell in cells)
        return f"<tr><td>{title}</td>{data}</tr>"

    lines = [line("", list(columns))] + [
        line(title, [f"<b>{c[name]:.3f}</b>" if c else "–" for c in columns.values()])
        for name, title in _FIGURES.items()
    ]
    return f"<table width=100% cellspacing=2>{''.join(lines)}</table>"


def _legend() -> str:
    colours = {"right": ERROR_COLOURS[3], "false": ERROR_COLOURS[2], "missed": ERROR_COLOURS[1]}
    return "&nbsp; ".join(
        f"<span style='color:#{red:02x}{green:02x}{blue:02x}'>■</span> {word}"
        for word, (blue, green, red, _) in colours.items()
    )
