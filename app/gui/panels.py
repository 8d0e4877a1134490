"""The panels, docked around the picture."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMainWindow

from .canvas import Canvas
from .compare_panel import ComparePanel
from .dock import Dock
from .performance_panel import PerformancePanel
from .session import Session
from .settings_panel import SettingsPanel
from .stages_panel import StagesPanel
from .truth_panel import TruthPanel

_Area = Qt.DockWidgetArea


class Panels:
    def __init__(self, window: QMainWindow, session: Session, canvas: Canvas) -> None:
        self._window = window
        self.settings, self.performance = SettingsPanel(session), PerformancePanel(session)
        self.stages, self.compare = StagesPanel(session), ComparePanel(session)
        self.truth = TruthPanel(session, canvas)
        self.docks: dict[str, Dock] = {}
        for corner in (Qt.Corner.TopRightCorner, Qt.Corner.BottomRightCorner):
            window.setCorner(corner, _Area.RightDockWidgetArea)
        for corner in (Qt.Corner.TopLeftCorner, Qt.Corner.BottomLeftCorner):
            window.setCorner(corner, _Area.LeftDockWidgetArea)
        for title, panel, area in (
            ("Settings", self.settings, _Area.RightDockWidgetArea),
            ("Performance", self.performance, _Area.BottomDockWidgetArea),
            ("Stages", self.stages, _Area.TopDockWidgetArea),
            ("Compare", self.compare, _Area.LeftDockWidgetArea),
            ("Truth", self.truth, _Area.LeftDockWidgetArea),
        ):
            self.docks[title] = Dock(title, panel, area)
            window.addDockWidget(area, self.docks[title])
        for title in ("Stages", "Compare", "Truth"):
            self.docks[title].hide()
        self._default_layout = window.saveState()

    def use(self, title: str, act: Callable[[], object]) -> None:
        """Bring a panel forward, and then do `act`."""
        self.docks[title].show()
        self.docks[title].raise_()
        act()

    def reset_layout(self) -> None:
        self._window.restoreState(self._default_layout)
