"""The method, the view and the sliders."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QLabel,
    QRadioButton,
    QSlider,
    QVBoxLayout,
)

from jsal_core.rendering.style import ASPECTS, VIEWS, parse_aspect
from jsal_core.settings import METHODS, PARAMETERS

from .session import Session
from .setting_row import SettingRow
from .widgets import Panel, named, row


class SettingsPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.methods = {name: self._method_button(name) for name in METHODS}
        self.rows = {
            n: SettingRow(session, n) for n, p in PARAMETERS.items() if p.kind in (int, float)
        }
        moving = PARAMETERS["moving_only"]
        self.moving_only = named(QCheckBox(moving.label), moving.label, moving.help)
        self.moving_only.clicked.connect(lambda on: session.tune(moving_only=on))
        self._build_view_controls()

        layout = QVBoxLayout(self)
        layout.setSpacing(3)
        methods = row(*self.methods.values())
        methods.setSpacing(14)
        methods.addStretch()
        layout.addLayout(methods)
        self._add_rows(layout, "", [n for n in self.rows if PARAMETERS[n].symbol])
        self._add_rows(layout, "Box", [n for n in self.rows if PARAMETERS[n].shapes_box])
        layout.addWidget(self.moving_only)
        layout.addWidget(_heading("View"))
        form = QFormLayout()
        form.setSpacing(5)
        form.addRow(row(self.view, self.boxes, stretch=self.view))
        form.addRow("Opacity", self.opacity)
        form.addRow("Reframe", self.aspect)
        layout.addLayout(form)
        self._add_rows(layout, "More", [n for n, r in self.rows.items() if r.parent() is None])
        layout.addStretch()
        session.request_changed.connect(self._refresh)
        self._refresh()

    def _method_button(self, name: str) -> QRadioButton:
        control = named(QRadioButton(name.title()), f"{name} method", PARAMETERS["method"].help)
        control.clicked.connect(lambda: self.session.tune(method=name))
        return control

    def _build_view_controls(self) -> None:
        session = self.session
        self.view = named(QComboBox(), "View")
        self.view.addItems(list(VIEWS.values()))
        self.view.activated.connect(lambda index: session.restyle(view=list(VIEWS)[index]))
        self.boxes = named(QCheckBox("Boxes"), "Show boxes")
        self.boxes.clicked.connect(lambda on: session.restyle(boxes=on))
        self.opacity = named(QSlider(Qt.Orientation.Horizontal), "Opacity")
        self.opacity.setRange(0, 100)
        self.opacity.valueChanged.connect(lambda percent: session.restyle(opacity=percent / 100))
        self._aspects = [None, *map(parse_aspect, ASPECTS)]
        self.aspect = named(QComboBox(), "Reframe", "Crop around the main object.")
        self.aspect.addItems(["Off", *ASPECTS])
        self.aspect.activated.connect(lambda index: session.change(aspect=self._aspects[index]))

    def _add_rows(self, layout: QVBoxLayout, title: str, names: list[str]) -> None:
        if title:
            layout.addWidget(_heading(title))
        for name in names:
            layout.addWidget(self.rows[name])

    def _refresh(self) -> None:
        request = self.session.request
        self.methods[request.settings.method].setChecked(True)
        self.moving_only.setChecked(request.settings.moving_only)
        self.moving_only.setEnabled(request.settings.method in PARAMETERS["moving_only"].methods)
        self.view.setCurrentText(VIEWS[request.style.view])
        self.boxes.setChecked(request.style.boxes)
        self.aspect.setCurrentIndex(self._aspects.index(request.aspect))
        with QSignalBlocker(self.opacity):
            self.opacity.setValue(round(100 * request.style.opacity))


def _heading(title: str) -> QLabel:
    label = QLabel(f"<b>{title}</b>")
    label.setContentsMargins(0, 6, 0, 0)
    return label
