"""One setting: its name, a slider, its typed value and a reset."""

import re
from html import escape

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QDoubleSpinBox,
    QGridLayout,
    QLabel,
    QSlider,
    QToolButton,
    QWidget,
)

from jsal_core.settings import PARAMETERS, Settings

from .session import Session
from .widgets import named

_FIRST_MANUAL_VALUE = 0.5


class SettingRow(QWidget):
    def __init__(self, session: Session, name: str) -> None:
        super().__init__()
        self._session, self._name = session, name
        self._parameter = parameter = PARAMETERS[name]
        self._default = getattr(Settings(), name)
        self._step = 1 if parameter.kind is int else parameter.step
        tip = f"<p>{escape(parameter.help)}</p>"

        self.slider = named(QSlider(Qt.Orientation.Horizontal), parameter.label, tip)
        end = parameter.slider_high or parameter.high
        self.slider.setRange(round(parameter.low / self._step), round(end / self._step))
        self.slider.setPageStep(max(1, self.slider.maximum() // 10))
        self.slider.valueChanged.connect(lambda steps: self._set(round(steps * self._step, 6)))

        self.field = named(QDoubleSpinBox(), f"{parameter.label} value", tip)
        self.field.setDecimals(0 if parameter.kind is int else 3)
        self.field.setRange(parameter.low, parameter.high)
        self.field.setSingleStep(self._step)
        self.field.setKeyboardTracking(False)
        self.field.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.field.setFixedWidth(self.fontMetrics().horizontalAdvance("0.000") + 34)
        self.field.valueChanged.connect(self._set)

        self.automatic = named(QCheckBox("Auto"), f"Automatic {parameter.label.lower()}")
        self.automatic.clicked.connect(lambda on: self._set(None if on else _FIRST_MANUAL_VALUE))

        default = "automatic" if self._default is None else self._default
        self.reset = named(QToolButton(), f"Reset {parameter.label}", f"Reset to {default}")
        self.reset.setText("↺")
        self.reset.setAutoRaise(True)
        self.reset.clicked.connect(lambda: self._set(self._default))

        title = QLabel(f"{parameter.label}&nbsp; {_typeset(parameter.symbol)}")
        title.setTextFormat(Qt.TextFormat.RichText)
        title.setToolTip(tip)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(0)
        grid.setColumnStretch(0, 1)
        grid.addWidget(title, 0, 0)
        if parameter.automatic:
            grid.addWidget(self.automatic, 0, 1)
        grid.addWidget(self.field, 0, 2)
        grid.addWidget(self.reset, 0, 3)
        grid.addWidget(self.slider, 1, 0, 1, 4)
        session.request_changed.connect(self._refresh)
        self._refresh()

    def _set(self, value: float | None) -> None:
        self._session.tune(**{self._name: value})

    def _refresh(self) -> None:
        settings = self._session.request.settings
        value = getattr(settings, self._name)
        self.setEnabled(settings.method in self._parameter.methods)
        self.automatic.setChecked(value is None)
        self.reset.setEnabled(value != self._default)
        self.slider.setEnabled(value is not None)
        self.field.setEnabled(value is not None)
        number = _FIRST_MANUAL_VALUE if value is None else value
        with QSignalBlocker(self.slider), QSignalBlocker(self.field):
            self.slider.setValue(min(round(number / self._step), self.slider.maximum()))
            if self.field.value() != number:
                self.field.setValue(number)


def _typeset(symbol: str) -> str:
    """A symbol such as f_eig, with its subscript lowered."""
    return "<b>" + re.sub(r"_([a-z]+)", r"<sub>\1</sub>", symbol) + "</b>"
