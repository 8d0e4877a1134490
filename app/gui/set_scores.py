"""The scores of every frame that has a mask, kept up to date, and the worst of those frames."""

from collections.abc import Mapping
from heapq import nsmallest
from pathlib import Path
from statistics import fmean

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from jsal_core.evaluation.pairing import DataSet
from jsal_core.evaluation.scoring import Scores, evaluate

from .session import Session
from .task import AutomaticTask, Report
from .widgets import column, table

_WORST = 30


class SetScores(QWidget):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.scores: Scores | None = None
        self.task = AutomaticTask(session, "Scoring")
        self.worst = table("Worst frames", ["Worst first", "Mask IoU", "F"])
        self.worst.setMinimumHeight(90)
        self.worst.itemClicked.connect(self._go_to)
        self.worst.itemActivated.connect(self._go_to)
        self.setLayout(column(self.task, self.worst, spacing=2))
        session.request_changed.connect(self._keep_current)

    @property
    def figures(self) -> Mapping[str, float]:
        """The whole set's means, keyed as a frame's figures are; empty until they are known."""
        if self.scores is None:
            return {}
        box_iou = fmean(case.figures["box_iou"] for case in self.scores.cases)
        return {**self.scores.figures, "box_iou": box_iou}

    def _keep_current(self) -> None:
        source, request = self._session.source, self._session.request
        truth = request.truth if source and source.can_seek else None

        def work(report: Report) -> tuple[Scores, list[str]]:
            assert source and truth
            data = DataSet.of(source, truth)
            (scores,) = evaluate(
                data, [request.settings], roi=request.roi, timed=False, on_progress=report
            )
            return scores, data.problems

        inputs = (source, truth, request.settings, request.roi) if truth else None
        if self.task.keep_current(inputs, work, lambda outcome: self._show(*outcome)):
            self.scores = None
            if not truth:  # otherwise the list stays, to go on clicking through while tuning
                self.worst.clear()
            self.changed.emit()

    def _show(self, scores: Scores, problems: list[str]) -> None:
        source = self._session.source
        assert source is not None
        if source.is_timed:
            frames = [(f"Frame {i}", i, figures) for i, figures in scores.cases[0].frames.items()]
        else:
            indices = {str(file): index for index, file in enumerate(source.files)}
            frames = [(Path(c.source).name, indices[c.source], c.figures) for c in scores.cases]
        self.worst.clear()
        for name, index, figures in nsmallest(_WORST, frames, key=lambda f: f[2]["j"]):
            cells = [name, f"{figures['j']:.3f}", f"{figures['adaptive_f']:.3f}"]
            QTreeWidgetItem(self.worst, cells).setData(0, Qt.ItemDataRole.UserRole, index)
        self.scores = scores
        if problems:
            self._session.problem.emit("\n".join(problems))
        self.changed.emit()

    def _go_to(self, item: QTreeWidgetItem) -> None:
        self._session.play(False)
        self._session.seek(item.data(0, Qt.ItemDataRole.UserRole))
