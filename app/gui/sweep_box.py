"""Sweeping one setting over the whole set, with `jsal eval`'s code."""

from typing import Any

from PySide6.QtWidgets import QComboBox, QVBoxLayout, QWidget

from jsal_core.evaluation.pairing import DataSet
from jsal_core.evaluation.scoring import TITLES, Scores, evaluate, sweep
from jsal_core.settings import PARAMETERS

from .session import Session
from .task import Report, TaskBar
from .widgets import button, named, row


class SweepBox(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.plot: Any = None
        self.results: list[Scores] = []
        self.setting = named(QComboBox(), "Setting to sweep")
        for name, parameter in PARAMETERS.items():
            if parameter.sweep:
                self.setting.addItem(parameter.label, name)
        self.task = TaskBar(session, "Sweep")
        tip = "Score several values over every frame that has a mask. Click a point to apply it."
        self.start_button = button("Sweep", self.start, tip)
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.addLayout(row(self.setting, self.start_button, stretch=self.setting))
        self._layout.addWidget(self.task)

    def build_plot(self) -> None:
        from .plot import Plot

        self.plot = Plot("Accuracy against time", left="accuracy", bottom=TITLES["ms_per_frame"])
        self._layout.addWidget(self.plot, 1)

    def start(self) -> None:
        session, name = self._session, self.setting.currentData()
        source, request, parameter = session.source, session.request, PARAMETERS[name]
        if source is None or source.is_live or not request.truth:
            session.problem.emit("A sweep needs a file or a folder, with masks or a drawn box.")
            return
        if request.settings.method not in parameter.methods:
            session.problem.emit(f"{parameter.label} has no effect on {request.settings.method}.")
            return
        truth, candidates = request.truth, sweep(request.settings, name, parameter.sweep)

        def work(report: Report) -> tuple[list[Scores], list[str]]:
            data = DataSet.of(source, truth)
            return evaluate(data, candidates, on_progress=report), data.problems

        self.task.stop()
        self.task.start(work, lambda outcome: self._show(name, *outcome))

    def _show(self, name: str, results: list[Scores], problems: list[str]) -> None:
        from .plot import ORANGE

        self.results = results
        self._session.problem.emit("\n".join(problems))
        headline = results[0].headline
        values = [getattr(scores.settings, name) for scores in results]
        times, accuracies = (
            [s.figures[key] for s in results] for key in ("ms_per_frame", headline)
        )
        self.plot.clear()
        self.plot.setLabel("left", TITLES[headline])
        points = self.plot.plot(times, accuracies, pen=None, symbol="o", symbolBrush=ORANGE)
        points.sigPointsClicked.connect(
            lambda _, spots, event: self._session.tune(**{name: values[spots[0].index()]})
        )
        for value, time, accuracy in zip(values, times, accuracies, strict=True):
            self.plot.add_note(str(value), time, accuracy)
        self.plot.getViewBox().autoRange(padding=0.25, items=[points])
