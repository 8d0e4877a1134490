"""One setting: its name, a slider, its typed value and a reset."""

import re
from html import escape

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QAbstractSpinBox, QCheckBox, QDoubleSpinBox, QLabel, QWidget

from jsal_core.settings import PARAMETERS, Settings

from .session import Session
from .widgets import Slider, column, icon_button, named, row, with_role


class SettingRow(QWidget):
    """One of the thesis's parameters has its slider on a line of its own, and a preview."""

    def __init__(self, session: Session, name: str) -> None:
        super().__init__()
        self._session, self._name = session, name
        self._parameter = parameter = PARAMETERS[name]
        self._default = getattr(Settings(), name)
        self._step = 1 if parameter.kind is int else parameter.step
        tip = f"<p>{escape(parameter.help)}</p>"
        self._build_slider(tip)
        self._build_field(tip)
        self.automatic = named(QCheckBox("Auto", self), f"Automatic {parameter.label.lower()}")
        self.automatic.setVisible(parameter.automatic)
        self.automatic.clicked.connect(lambda on: self._set(None if on else self.field.value()))
        default = "automatic" if self._default is None else self._default
        reset_tip = f"Reset {parameter.label} to {default}"
        self.reset = icon_button("arrow-go-back-line", reset_tip, lambda: self._set(self._default))
        with_role(self.reset, "small").setIconSize(QSize(13, 13))

        title = QLabel(f"{parameter.label}&nbsp; {typeset(parameter.symbol)}")
        title.setTextFormat(Qt.TextFormat.RichText)
        title.setToolTip(tip)
        ends = self.automatic, self.field, self.reset
        if parameter.symbol or parameter.automatic:
            self.setLayout(
                column(row(title, *ends, stretch=title, spacing=4), self.slider, spacing=0)
            )
        else:
            title.setMinimumWidth(self.fontMetrics().horizontalAdvance("Smallest object  "))
            self.setLayout(row(title, self.slider, *ends, stretch=self.slider, spacing=4))
            self.slider.setVisible(parameter.is_amount)
        session.request_changed.connect(self._refresh)
        if parameter.automatic:
            session.frame_ready.connect(self._refresh)
        self._refresh()

    def _build_slider(self, tip: str) -> None:
        parameter = self._parameter
        self.slider = named(Slider(), parameter.label, tip)
        end = parameter.slider_high or parameter.high
        self.slider.setRange(round(parameter.low / self._step), round(end / self._step))
        self.slider.setPageStep(max(1, self.slider.maximum() // 10))
        self.slider.valueChanged.connect(lambda steps: self._set(round(steps * self._step, 6)))
        self.slider.sliderPressed.connect(self._preview)
        self.slider.sliderReleased.connect(self._preview)

    def _build_field(self, tip: str) -> None:
        parameter = self._parameter
        self.field = named(QDoubleSpinBox(), f"{parameter.label} value", tip)
        self.field.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.field.setDecimals(0 if parameter.kind is int else 3)
        self.field.setRange(parameter.low, parameter.high)
        self.field.setSingleStep(self._step)
        self.field.setKeyboardTracking(False)
        self.field.setAlignment(Qt.AlignmentFlag.AlignRight)
        widest = "0.000" if parameter.is_amount else str(parameter.high)
        self.field.setFixedWidth(self.fontMetrics().horizontalAdvance(widest) + 16)
        self.field.valueChanged.connect(self._set)

    def _set(self, value: float | None) -> None:
        self._preview()
        self._session.tune(**{self._name: value})

    def _preview(self) -> None:
        if method := self._parameter.thesis_method:
            self._session.preview(method, is_held=self.slider.isSliderDown())

    def _refresh(self) -> None:
        rendered = self._session.rendered
        value = getattr(self._session.request.settings, self._name)
        self.automatic.setChecked(value is None)
        self.reset.setEnabled(value != self._default)
        if value is None:  # show the threshold that is in use, unless another is being entered
            if self.slider.isSliderDown() or self.field.hasFocus():
                return
            value = round(rendered.result.threshold, 2) if rendered else 0.5
        with QSignalBlocker(self.slider), QSignalBlocker(self.field):
            self.slider.setValue(min(round(value / self._step), self.slider.maximum()))
            if self.field.value() != value:
                self.field.setValue(value)


def typeset(symbol: str) -> str:
    """A symbol such as f_eig, with its subscript lowered."""
    return "<b>" + re.sub(r"_([a-z]+)", r"<sub>\1</sub>", symbol) + "</b>"


def setting_switch(session: Session, name: str) -> QCheckBox:
    parameter = PARAMETERS[name]
    box = named(QCheckBox(parameter.label), parameter.label, parameter.help)
    box.clicked.connect(lambda on: session.tune(**{name: on}))

    def refresh() -> None:
        box.setChecked(getattr(session.request.settings, name))

    session.request_changed.connect(refresh)
    refresh()
    return box
