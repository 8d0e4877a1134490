"""The panels, docked around the picture."""

from collections.abc import Callable

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtWidgets import QMainWindow

from .canvas import Canvas
from .compare_panel import ComparePanel
from .dock import Dock
from .events_panel import EventsPanel
from .performance_panel import PerformancePanel
from .session import Session
from .settings_panel import SettingsPanel
from .stages_panel import StagesPanel
from .truth_panel import TruthPanel

_Area = Qt.DockWidgetArea
_LAYOUT_VERSION = 2  # a saved layout of another version is ignored
ICONS = {
    "Settings": "equalizer-line",
    "Performance": "pulse-line",
    "Stages": "stack-line",
    "Compare": "layout-column-line",
    "Truth": "focus-3-line",
    "Events": "flag-line",
}


class Panels:
    def __init__(self, window: QMainWindow, session: Session, canvas: Canvas) -> None:
        self._window = window
        self.settings, self.performance = SettingsPanel(session), PerformancePanel(session)
        self.stages, self.compare = StagesPanel(session), ComparePanel(session)
        self.truth, self.events = TruthPanel(session, canvas), EventsPanel(session)
        self.docks: dict[str, Dock] = {}
        for corner in (Qt.Corner.TopRightCorner, Qt.Corner.BottomRightCorner):
            window.setCorner(corner, _Area.RightDockWidgetArea)
        for corner in (Qt.Corner.TopLeftCorner, Qt.Corner.BottomLeftCorner):
            window.setCorner(corner, _Area.LeftDockWidgetArea)
        for title, panel, area in (
            ("Settings", self.settings, _Area.RightDockWidgetArea),
            ("Performance", self.performance, _Area.BottomDockWidgetArea),
            ("Stages", self.stages, _Area.TopDockWidgetArea),
            ("Compare", self.compare, _Area.TopDockWidgetArea),
            ("Truth", self.truth, _Area.LeftDockWidgetArea),
            ("Events", self.events, _Area.LeftDockWidgetArea),
        ):
            self.docks[title] = Dock(title, panel, area)
            window.addDockWidget(area, self.docks[title], Qt.Orientation.Vertical)
            self.docks[title].setHidden(panel not in (self.settings, self.performance))
        self._default_layout = self.save_layout()

    def use(self, title: str, act: Callable[[], object]) -> None:
        """Bring a panel forward, and then do `act`."""
        self.docks[title].show()
        self.docks[title].raise_()
        act()

    def save_layout(self) -> QByteArray:
        return self._window.saveState(_LAYOUT_VERSION)

    def restore_layout(self, layout: QByteArray) -> None:
        self._window.restoreState(layout, _LAYOUT_VERSION)

    def reset_layout(self) -> None:
        self.restore_layout(self._default_layout)
