"""Sweeping one setting over the whole set, with `jsal eval`'s code."""

from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from jsal_core.errors import SettingError
from jsal_core.evaluation.pairing import DataSet
from jsal_core.evaluation.scoring import TITLES, Scores, evaluate
from jsal_core.settings import PARAMETERS, Value, as_written, parse_values, sweep

from .session import Session
from .task import Report, TaskBar
from .widgets import button, column, named, row


class SweepBox(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.plot: Any = None
        self.results: list[Scores] = []
        self._name = ""  # of the setting that `results` vary
        self._basis: object = None  # the source, masks and method that they are for
        self.setting = named(QComboBox(), "Setting to sweep")
        self.setting.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setting.currentIndexChanged.connect(self._suggest_values)
        self.values = named(QLineEdit(), "Values to sweep", "The present value is added to these.")
        self.values.returnPressed.connect(self.start)
        self.by_time = named(QCheckBox("By time"), "Plot accuracy against time")
        self.by_time.toggled.connect(self._redraw)
        self.task = TaskBar(session, "Sweep")
        tip = "Score these values over every frame that has a mask. Click a point to apply it."
        self.start_button = button("Sweep", self.start, tip)
        self._layout = column(
            row(self.setting, self.by_time, stretch=self.setting),
            row(self.values, self.start_button, stretch=self.values),
            self.task,
            spacing=4,
        )
        self._layout.setContentsMargins(0, 6, 0, 0)
        self.setLayout(self._layout)
        session.request_changed.connect(self._refresh)
        session.source_changed.connect(self._refresh)
        self._refresh()

    @property
    def swept(self) -> tuple[str, list[Value]] | None:
        """The setting and the values that are plotted."""
        values = [getattr(scores.settings, self._name) for scores in self.results]
        return (self._name, values) if values else None

    def build_plot(self) -> None:
        from .plot import Plot

        self.plot = Plot("Accuracy against the setting")
        self._layout.addWidget(self.plot, 1)
        self._redraw()

    def start(self) -> None:
        session, name = self._session, self.setting.currentData()
        source, request = session.source, session.request
        if source is None or not source.can_seek or not request.truth:
            session.problem.emit("A sweep needs a file or a folder, with masks or a drawn box.")
            return
        try:
            values = {*parse_values(name, self.values.text()), getattr(request.settings, name)}
        except SettingError as error:
            session.problem.emit(str(error))
            return
        ordered = sorted(values, key=lambda value: (value is not None, value))
        truth, candidates = request.truth, sweep(request.settings, name, ordered)

        def work(report: Report) -> tuple[list[Scores], list[str]]:
            data = DataSet.of(source, truth)
            return evaluate(data, candidates, roi=request.roi, on_progress=report), data.problems

        self.task.stop()
        self.task.start(work, lambda outcome: self._show(name, *outcome))

    def _present_basis(self, method: str) -> object:
        return self._session.source, self._session.request.truth, self._session.request.roi, method

    def _refresh(self) -> None:
        method = self._session.request.settings.method
        if self._present_basis(method) != self._basis:
            self._basis, self.results = self._present_basis(method), []
            self.task.stop()
            self._list_settings(method)
        if self.isVisible() or not self.results:
            self._redraw()

    def _list_settings(self, method: str) -> None:
        chosen = self.setting.currentData()
        with QSignalBlocker(self.setting):
            self.setting.clear()
            for name, parameter in PARAMETERS.items():
                if parameter.sweep and method in parameter.methods:
                    self.setting.addItem(parameter.label, name)
            # By default the first that is not the method itself.
            kept = self.setting.findData(chosen)
            self.setting.setCurrentIndex(kept if kept >= 0 else 1)
        if kept < 0:
            self._suggest_values()

    def _suggest_values(self) -> None:
        self.values.setText(", ".join(map(str, PARAMETERS[self.setting.currentData()].sweep)))

    def _show(self, name: str, results: list[Scores], problems: list[str]) -> None:
        self._name, self.results = name, results
        self._session.problem.emit("\n".join(problems))
        self._redraw()

    def _apply(self, name: str, value: Value) -> None:
        if name == "method":  # a sweep of the methods holds for each of them
            self._basis = self._present_basis(str(value))
            self._list_settings(str(value))
        self._session.tune(**{name: value})

    def _redraw(self) -> None:
        if self.plot is None:
            return
        from .plot import BLUE, ORANGE

        self.plot.clear()
        self.plot.showAxes((bool(self.results), False, False, bool(self.results)))
        if not self.swept:
            return
        (name, values), by_time = self.swept, self.by_time.isChecked()
        headline, present = (
            self.results[0].headline(name),
            getattr(self._session.request.settings, name),
        )
        accuracies = [scores.figures[headline] for scores in self.results]
        labels = [str(as_written(value)) for value in values]
        places = [s.figures["ms_per_frame"] if by_time else i for i, s in enumerate(self.results)]
        points = self.plot.plot(
            places,
            accuracies,
            pen=None if by_time else {"color": BLUE, "width": 2},
            symbolPen=None,
            symbolSize=11,
            symbolBrush=[ORANGE if value == present else BLUE for value in values],
            antialias=True,
        )
        points.sigPointsClicked.connect(
            lambda _, spots, event: self._apply_soon(name, values[spots[0].index()])
        )
        self.plot.setLabel("left", TITLES[headline])
        self.plot.setLabel("bottom", TITLES["ms_per_frame"] if by_time else PARAMETERS[name].label)
        self.plot.getAxis("bottom").setTicks(None if by_time else [list(enumerate(labels))])
        for label, place, accuracy in zip(labels, places, accuracies, strict=True):
            if by_time:
                self.plot.add_note(label, place, accuracy)
        self.plot.getViewBox().autoRange(padding=0.2 if by_time else 0.1, items=[points])

    def _apply_soon(self, name: str, value: Value) -> None:
        """Applying redraws the plot, which must not happen while it handles the click."""
        QTimer.singleShot(0, self, lambda: self._apply(name, value))
