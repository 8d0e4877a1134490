"""The toolbar: sources, what is shown, keeping it, and the panels."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QComboBox, QMenu, QSizePolicy, QToolBar, QToolButton, QWidget

from jsal_core.rendering.style import ASPECTS, VIEWS, parse_aspect

from .actions import Actions
from .file_menu import FileMenu
from .icons import icon
from .panels import ICONS
from .session import Session
from .widgets import Slider, action_button, named, plain_label

_ASPECTS = [None, *map(parse_aspect, ASPECTS)]


class Toolbar(QToolBar):
    def __init__(self, session: Session, actions: Actions, files: FileMenu) -> None:
        super().__init__("Toolbar")
        self._session = session
        self.setObjectName("Toolbar")
        self.setMovable(False)
        self.setIconSize(QSize(18, 18))
        self.toggleViewAction().setVisible(False)
        self.view = named(QComboBox(), "View", "What the picture shows (1 to 8)")
        self.view.addItems(list(VIEWS.values()))
        self.view.activated.connect(lambda index: session.show_view(list(VIEWS)[index]))
        self.opacity = named(Slider(), "Opacity", "How strongly the view shows")
        self.opacity.setRange(0, 100)
        self.opacity.setFixedWidth(80)
        self.opacity.valueChanged.connect(lambda percent: session.restyle(opacity=percent / 100))
        self.aspect = named(QComboBox(), "Reframe", "Crop around the main object")
        self.aspect.addItems(["Whole frame", *(f"Reframe {aspect}" for aspect in ASPECTS)])
        self.aspect.activated.connect(lambda index: session.change(aspect=_ASPECTS[index]))
        for choice in (self.view, self.aspect):  # or it would keep the keys that choose a view
            choice.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)

        def buttons(*names: str) -> list[QWidget]:
            return [action_button(actions[name], with_text=name in ICONS) for name in names]

        groups: list[list[QWidget]] = [
            [
                *buttons("Open"),
                _menu_button("Camera", "webcam-line", files.cameras),
                *buttons("Open stream"),
            ],
            [
                self.view,
                plain_label("  Opacity ", "dim"),
                self.opacity,
                *buttons("Boxes", "Mirror"),
            ],
            [self.aspect, *buttons("Region of interest")],
            [
                *buttons("Save snapshot", "Record", "Export", "Virtual camera"),
                gap,
                *buttons(*reversed(ICONS)),
            ],
            buttons("Full screen"),
        ]
        for group in groups:
            for widget in group:
                self.addWidget(widget)
            if group is not groups[-1]:
                self.addSeparator()
        session.request_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        request = self._session.request
        self.view.setCurrentText(VIEWS[request.style.view])
        self.aspect.setCurrentIndex(_ASPECTS.index(request.aspect))
        self.opacity.setEnabled(request.style.has_opacity)
        with QSignalBlocker(self.opacity):
            self.opacity.setValue(round(100 * request.style.opacity))


def _menu_button(name: str, icon_name: str, menu: QMenu) -> QToolButton:
    control = named(QToolButton(), name, name)
    control.setIcon(icon(icon_name))
    control.setIconSize(QSize(18, 18))
    control.clicked.connect(lambda: menu.popup(control.mapToGlobal(control.rect().bottomLeft())))
    return control
